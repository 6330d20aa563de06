package logfile

import (
	"bufio"
	"io"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/liberty/survey"
	"github.com/triage-mcp/triage-mcp/server/remote"
)

// listScript takes pairs of a depth and a path, and lists the trees. A record is "//type size
// modified changed inode path", and no path holds //. Type ! marks what the login may not read.
// GNU find does it in one process; the rest is for other hosts.
const listScript = survey.LocateFunction + `
while [ $# -gt 0 ]; do
	depth=$1 top=$2; shift 2
	section top "$depth" "$top"
	if [ ! -e "$top" ]; then
		while [ ! -d "$top/" ]; do top=${top%/*}; done
		[ -x "$top/" ] || section closed
		continue
	fi
	locate "$top" && top=$real && [ -r . ] || { section closed; continue; }
	section real "$top"
	[ -d "$top" ] && start=. || start=$top
	find "$start" -maxdepth "$depth" \( ! -type l \( ! -readable -o -type d ! -executable \) -printf '//! 0 0 0 0 %p\n' , -printf '//%y %s %T@ %C@ %i %p\n' \) \
		\( ! -type d -o -readable -executable -o -prune \) 2>/dev/null && continue
	section real "$top"
	prune=; [ "$depth" = 1 ] && prune='! -name . -prune'
	find "$start" $prune -exec sh -c '
		if stat -c %s / >/dev/null; then plain=; stat -c "//%A %s %Y %Z %i %n" "$@"; else plain=1; fi
		for f; do
			if [ -h "$f" ]; then [ -z "$plain" ] || printf "//l 0 0 0 0 %s\n" "$f"
			elif [ ! -r "$f" ] || { [ -d "$f" ] && [ ! -x "$f" ]; }; then printf "//! 0 0 0 0 %s\n" "$f"
			elif [ -n "$plain" ] && [ -f "$f" ]; then printf "//f %s 0 0 0 %s\n" $(wc -c <"$f") "$f"
			fi
		done' sh {} + 2>/dev/null || section partial
done`

const (
	// No path is anyDepth deep. Only the JVM's working directory is listed to dumpDepth.
	anyDepth, dumpDepth = "4096", "1"
	// longestListing is room for about half a million files.
	longestListing = 64 << 20
)

// tree is the listing of one directory, or of one file.
type tree struct {
	top, realPath string
	// forDumps says that it was listed only for the JVM's dumps.
	forDumps bool
	// closed says that the login may not enter it, and partial that find failed somewhere.
	closed, partial bool
	files           []*File
	// links and denied hold the real paths of symlinks, and of what the login may not read.
	links  []string
	denied map[string]bool
}

func treeScript(tops []string) remote.Script {
	script := remote.Script{Text: listScript, MaxOutput: longestListing}
	for _, top := range tops {
		script.Args = append(script.Args, anyDepth, top)
	}
	return script
}

func readTrees(out *remote.Output) (trees []*tree) {
	t := &tree{}
	for out.Next() {
		switch name, value, _ := strings.Cut(out.Name, " "); name {
		case "top":
			depth, top, _ := strings.Cut(value, " ")
			t = &tree{top: top, forDumps: depth == dumpDepth}
			trees = append(trees, t)
		case "closed":
			t.closed = true
		case "partial":
			t.partial = true
		case "real": // It comes again if GNU find failed.
			*t = tree{top: t.top, forDumps: t.forDumps, realPath: value, denied: map[string]bool{}}
			t.readRecords(out)
		}
	}
	return trees
}

// readRecords works while find still does. A record has several lines if its path does.
func (t *tree) readRecords(out io.Reader) {
	var record string
	for lines := bufio.NewReader(out); ; {
		line, err := lines.ReadString('\n')
		if err != nil || strings.HasPrefix(line, "//") {
			t.add(strings.TrimSuffix(strings.TrimPrefix(record, "//"), "\n"))
			record = ""
		}
		if err != nil {
			return
		}
		record += line
	}
}

func (t *tree) add(record string) {
	fields := strings.SplitN(record, " ", 6)
	if len(fields) < 6 {
		return
	}
	fileType, size, modified, changed, inode, realPath := fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]
	if !path.IsAbs(realPath) {
		realPath = t.realPath + strings.TrimPrefix(realPath, ".")
	}
	switch fileType[0] {
	case '!':
		t.denied[realPath] = true
	case 'l':
		t.links = append(t.links, realPath)
	case 'f', '-':
		file := &File{RealPath: realPath}
		file.Size, _ = strconv.ParseInt(size, 10, 64)
		t.files = append(t.files, file)
		if inode == "0" { // A host without stat gives no times, and then every file counts as new.
			file.Modified = time.Now().UTC()
			return
		}
		file.Modified = parseSeconds(modified)
		// Whole seconds cannot tell two writes apart, so the latest ones have no version.
		if strings.Contains(changed, ".") || time.Since(parseSeconds(changed)) > time.Minute {
			file.Version = strings.Join(fields[1:5], " ")
		}
	}
}

func parseSeconds(text string) time.Time {
	seconds, _ := strconv.ParseFloat(text, 64)
	return time.UnixMilli(int64(seconds * 1000)).UTC()
}

// shown spells a real path by way of the name under which the tree is known.
func (t *tree) shown(realPath string) string {
	if t.top == t.realPath {
		return realPath
	}
	return t.top + strings.TrimPrefix(realPath, t.realPath)
}

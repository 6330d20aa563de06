package logs

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/liberty/survey"
	"github.com/triage-mcp/triage-mcp/server/remote"
)

// listScript takes pairs of a depth and a path, and lists the trees. A record starts
// with //, which no path holds. GNU find does it in one process; the rest is for other hosts.
const listScript = survey.LocateFunction + `
while [ $# -gt 0 ]; do
	depth=$1 top=$2; shift 2
	section top "$top"
	if [ ! -e "$top" ]; then
		while [ ! -d "$top/" ]; do top=${top%/*}; done
		[ -x "$top/" ] || section closed
		continue
	fi
	locate "$top" && top=$real && [ -r . ] || { section closed; continue; }
	section real "$top"
	find "$top" -maxdepth "$depth" \( ! -type l \( ! -readable -o -type d ! -executable \) -printf '//! 0 0 0 0 %p\n' , -printf '//%y %s %T@ %C@ %i %p\n' \) \
		\( ! -type d -o -readable -executable -o -prune \) 2>/dev/null && continue
	section real "$top"
	prune=; [ "$depth" = 1 ] && prune='! -name . -prune'
	[ -d "$top" ] && start=. || start=$top
	find "$start" $prune -exec sh -c '
		if stat -c %s / >/dev/null; then plain=; stat -c "//%A %s %Y %Z %i %n" "$@"; else plain=1; fi
		for f; do
			if [ -h "$f" ]; then [ -z "$plain" ] || printf "//l 0 0 0 0 %s\n" "$f"
			elif [ ! -r "$f" ] || { [ -d "$f" ] && [ ! -x "$f" ]; }; then printf "//! 0 0 0 0 %s\n" "$f"
			elif [ -n "$plain" ] && [ -f "$f" ]; then printf "//f %s 0 0 0 %s\n" $(wc -c <"$f") "$f"
			fi
		done' sh {} + 2>/dev/null || section partial
done`

// resolveScript prints where each symlink leads.
const resolveScript = survey.LocateFunction + `
for name; do section link "$name"; locate "$name" && printf '%s\n' "$real"; done; :`

const (
	anyDepth = "32"
	// longestListing is room for about half a million files.
	longestListing = 64 << 20
)

// tree is the listing of one directory, or of one file.
type tree struct {
	top, realPath string
	// closed says that the login may not enter it, and partial that find failed somewhere.
	closed, partial bool
	files           []*File
	links           []string
	// denied holds the real paths that the login may not read.
	denied map[string]bool
}

func listing(tops []string) remote.Script {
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
			t = &tree{top: value}
			trees = append(trees, t)
		case "closed":
			t.closed = true
		case "partial":
			t.partial = true
		case "real":
			*t = tree{top: t.top, realPath: value, denied: map[string]bool{}}
			for record := range strings.SplitSeq("\n"+strings.TrimSuffix(out.Text(), "\n"), "\n//") {
				t.add(record)
			}
		}
	}
	return trees
}

func (t *tree) add(record string) {
	fields := strings.SplitN(record, " ", 6)
	if len(fields) < 6 {
		return
	}
	realPath := fields[5]
	if !path.IsAbs(realPath) {
		realPath = path.Join(t.realPath, realPath)
	}
	switch fields[0][0] {
	case '!':
		t.denied[realPath] = true
	case 'l':
		t.links = append(t.links, realPath)
	case 'f', '-':
		size, _ := strconv.ParseInt(fields[1], 10, 64)
		file := &File{Path: t.shown(realPath), Size: size, Modified: time.Now().UTC(), realPath: realPath}
		// A host without stat gives no times, and then every file counts as new.
		if seconds, _ := strconv.ParseFloat(fields[2], 64); fields[4] != "0" {
			file.Modified = time.UnixMilli(int64(seconds * 1000)).UTC()
			// Whole seconds cannot tell two writes apart, so the latest ones have no version.
			if changed, _ := strconv.ParseFloat(fields[3], 64); strings.Contains(fields[3], ".") || time.Since(time.Unix(int64(changed), 0)) > time.Minute {
				file.version = strings.Join(fields[1:5], " ")
			}
		}
		t.files = append(t.files, file)
	}
}

// shown spells a real path by way of the name under which the tree is known.
func (t *tree) shown(realPath string) string { return t.top + strings.TrimPrefix(realPath, t.realPath) }

// admit adds the trees' files to the site, and follows their symlinks as far as they stay inside its directories.
func (s *site) admit(ctx context.Context, trees []*tree) error {
	const deepestLinks = 4
	seen := map[string]bool{}
	for round := 0; len(trees) > 0; round++ {
		links := map[string]string{}
		for _, t := range trees {
			s.admitTree(t, seen, links)
		}
		if round == deepestLinks {
			for _, shown := range links {
				s.gaps = append(s.gaps, Skipped{shown, "too many symlinks lead to it"})
			}
			break
		}
		var err error
		if trees, err = s.follow(ctx, links, seen); err != nil {
			return err
		}
	}
	slices.SortFunc(s.files, func(a, b *File) int { return cmp.Or(b.Modified.Compare(a.Modified), cmp.Compare(a.Path, b.Path)) })
	return nil
}

const (
	deniedReason  = "permission denied; add the SSH login to the server's group"
	outsideReason = "it leads outside the server's directories; add its destination to extraDirectories"
)

func (s *site) admitTree(t *tree, seen map[string]bool, links map[string]string) {
	isWorkDirectory := t.top == s.Directories.Working && !slices.Contains(s.Directories.Logs, t.top)
	switch {
	case t.closed:
		s.gaps = append(s.gaps, Skipped{t.top, deniedReason})
		return
	case t.realPath == "":
		return
	case !s.allows(t.realPath) && !isWorkDirectory:
		s.gaps = append(s.gaps, Skipped{t.top, outsideReason})
		return
	case t.partial && len(t.denied) == 0:
		s.gaps = append(s.gaps, Skipped{t.top, "find could not list all of it"})
	}
	for _, file := range t.files {
		file.Unreadable, file.kind = t.denied[file.realPath], s.kindOf(file)
		file.Category = file.kind.category()
		delete(t.denied, file.realPath)
		isDump := dumpKind(file.Path) != ""
		isLog := !isWorkDirectory && (looksLikeLog(file.realPath) || within(file.realPath, s.Directories.Logs) || file.Path == s.Directories.Console)
		if !seen[file.realPath] && (isLog || isDump) {
			seen[file.realPath] = true
			s.files = append(s.files, file)
		}
	}
	if isWorkDirectory {
		return
	}
	for realPath := range t.denied {
		s.gaps = append(s.gaps, Skipped{t.shown(realPath), deniedReason})
	}
	for _, link := range t.links {
		if !seen[link] {
			seen[link], links[link] = true, t.shown(link)
		}
	}
}

func within(realPath string, directories []string) bool {
	return slices.ContainsFunc(directories, func(directory string) bool { return strings.HasPrefix(realPath, directory+"/") })
}

// follow lists what symlinks lead to. Links maps each one's real place to its name.
func (s *site) follow(ctx context.Context, links map[string]string, seen map[string]bool) (trees []*tree, err error) {
	if len(links) == 0 {
		return nil, nil
	}
	script := remote.Script{Text: resolveScript}
	for link := range links {
		script.Args = append(script.Args, link)
	}
	slices.Sort(script.Args)
	var destinations, names []string
	err = s.host.Run(ctx, func(out *remote.Output) error {
		for out.Next() {
			shown, realPath := links[strings.TrimPrefix(out.Name, "link ")], strings.TrimSuffix(out.Text(), "\n")
			switch {
			case realPath == "":
				s.gaps = append(s.gaps, Skipped{shown, "it is a symlink that could not be followed"})
			case !s.allows(realPath):
				s.gaps = append(s.gaps, Skipped{shown, outsideReason})
			case !seen[realPath]:
				destinations, names = append(destinations, realPath), append(names, shown)
			}
		}
		return nil
	}, script)
	if err != nil || destinations == nil {
		return nil, err
	}
	err = s.host.Run(ctx, func(out *remote.Output) error { trees = readTrees(out); return nil }, listing(destinations))
	for i, t := range trees {
		t.top = names[i]
		for _, file := range t.files {
			file.Path = t.shown(file.realPath)
		}
	}
	return trees, err
}

package logs

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/triage-mcp/triage-mcp/server/redact"
	"github.com/triage-mcp/triage-mcp/server/remote"
)

const (
	// block is the unit in which dd skips. The scripts have the same number.
	block = 16 << 10
	// countedPrefix is the most that is read only to number the lines after it.
	countedPrefix = 32 << 20
	// longestLine bounds memory. The rest of a longer line goes unread, and the answer says so.
	longestLine = 8 << 20
	// costOfOpening is how many bytes grep reads in the time it takes to open a file.
	costOfOpening = 16 << 10

	// leanContext lines above a match reach the stamp of an entry that names an exception.
	leanContext = 2
	// wideContext lines on either side of a match hold most stack traces whole.
	wideContext = 128
	// everyLine, as a context, reads without a filter.
	everyLine = -1
)

// wider gives the context to try when an entry did not fit in one.
var wider = map[int]int{leanContext: wideContext, wideContext: 16 * wideContext, 16 * wideContext: everyLine}

// sampleFunction prints the start and the end of files, for their format and date order.
const sampleFunction = `sample() { section heads; head -c 1536 /dev/null "$@"; section tails; tail -c 1024 /dev/null "$@"; }
`

// batchScript greps files of one directory in one process. To sift is to find the files
// that match first: with much context to keep, grep is slow even where nothing matches.
const batchScript = sampleFunction + `flags=$1 pattern=$2 samples=$3 sift=$5
section batch
cd -P "$4" && [ "$PWD" = "$4" ] || return 0
shift 5
if [ -n "$sift" ]; then
	names=$(grep -a -l $sift -e "$pattern" "$@")
	case $? in 0) ;; 1) section done; return 0 ;; *) return 0 ;; esac
	set -f; blanks=$IFS IFS='
'
	set -- $names; IFS=$blanks
fi
for f; do [ -f "$f" ] && [ ! -h "$f" ] && [ -r "$f" ] || return 0; done
[ -z "$samples" ] || sample "$@"
section lines
grep -a -n -H $flags -e "$pattern" "$@"
[ $? -gt 1 ] || section done`

// fileScript sends one file or a range of its blocks, through grep if there are flags.
const fileScript = sampleFunction + `flags=$1 pattern=$2 samples=$3 f=$5 skip=$6 count=$7 number=$8 first=$9
section batch
cd -P "$4" && [ "$PWD" = "$4" ] && [ -f "$f" ] && [ ! -h "$f" ] || { section gone; return 0; }
[ -r "$f" ] || { section denied; return 0; }
[ -z "$samples" ] || sample "$f"
[ -z "$number" ] || { section before; dd bs=16384 count="$skip" <"$f" | wc -l; }
send() {
	if [ -n "$flags" ]; then grep -a -n $flags -e "$pattern"; [ $? -le 1 ]
	elif [ "$first" -gt 1 ]; then tail -n "+$first"
	else cat; fi
}
section lines
{
	[ "$skip" = 0 ] || dd bs=16384 skip="$skip" count=0 || return 0
	if [ "$count" = 0 ]; then send; else dd bs=16384 count="$count" | send; fi
} <"$f" && section done
:`

// part is a file, or a range of it, to be read.
type part struct {
	file    *File
	zone    *time.Location
	secrets *redact.Secrets
	// from and to are multiples of block. A to of 0 is the end.
	from, to int64
	// relative numbers the lines from from, and firstLine skips to a line.
	relative  bool
	firstLine int
	context   int
	// isTrial says that this is the end of a range that starts at floor, read first in case it is enough.
	isTrial    bool
	floor      int64
	hasCutLine bool
	// alone keeps it out of a batch.
	alone      bool
	head, tail []byte
}

func (p *part) isWhole() bool { return p.from == 0 && p.to == 0 }
func (p *part) size() int64   { return cmp.Or(p.to, p.file.Size) - p.from }

// origin is the byte from which the part's lines are numbered.
func (p *part) origin() int64 {
	if p.relative || p.from > countedPrefix {
		return p.from
	}
	return 0
}

// sink takes the entries of one part, in order.
type sink interface {
	take(*record) verdict
	// commit adds them to the answer, or returns a part to read instead. Commits do not overlap.
	// Whole is false if the reading was cut short.
	commit(whole bool) (instead *part)
}

// reading is one pass over some parts.
type reading struct {
	*site
	filter filter
	open   func(*part) sink
	// needless, if set, reports that neither a file nor any older one can change the answer.
	needless func(*File) bool

	mu           sync.Mutex
	again        []*part
	stoppedEarly bool
}

// run reads the parts, which come newest first. What goes unread is recorded in the site,
// but for needless files, which set stoppedEarly.
func (r *reading) run(ctx context.Context, parts []*part) {
	for len(parts) > 0 {
		var workers sync.WaitGroup
		for _, share := range deal(parts) {
			workers.Go(func() { r.work(ctx, batches(share)) })
		}
		workers.Wait()
		parts, r.again = r.again, nil
		slices.SortStableFunc(parts, func(a, b *part) int { return b.file.Modified.Compare(a.file.Modified) })
	}
}

// deal shares the parts among a few shells, if there is enough to pay for them.
func deal(parts []*part) [][]*part {
	const mostShells, bytesPerShell = 3, 8 << 20
	var total int64
	for _, p := range parts {
		total += p.size() + costOfOpening
	}
	shares := make([][]*part, min(mostShells, len(parts), int(total/bytesPerShell)+1))
	loads := make([]int64, len(shares))
	for _, p := range parts {
		i := slices.Index(loads, slices.Min(loads))
		shares[i], loads[i] = append(shares[i], p), loads[i]+p.size()+costOfOpening
	}
	return shares
}

// batch is the parts that one script reads.
type batch struct {
	parts []*part
	// names maps what grep calls a file to its part. It is nil for fileScript.
	names map[string]*part
}

func batches(parts []*part) (all []*batch) {
	const mostFiles = 1000
	type place struct {
		directory string
		context   int
	}
	open := map[place]*batch{}
	// In grep's output, "a.log-1-2-text" could be line 1 of a.log or line 2 of a.log-1.
	stems := map[string]bool{}
	for _, p := range parts {
		for i, c := range p.file.realPath {
			if (c == '-' || c == ':') && i+1 < len(p.file.realPath) && p.file.realPath[i+1]-'0' < 10 {
				stems[p.file.realPath[:i]] = true
			}
		}
	}
	for _, p := range parts {
		if p.alone || !p.isWhole() || p.file.compressed() || stems[p.file.realPath] || strings.Contains(p.file.realPath, "\n") || p.context == everyLine && p.size() > smallFile {
			all = append(all, &batch{parts: []*part{p}})
			continue
		}
		key := place{path.Dir(p.file.realPath), p.context}
		b := open[key]
		if b == nil || len(b.parts) == mostFiles {
			b = &batch{names: map[string]*part{}}
			open[key], all = b, append(all, b)
		}
		b.parts, b.names[relativeName(p.file)] = append(b.parts, p), p
	}
	return all
}

// relativeName cannot be taken for an option.
func relativeName(file *File) string { return "./" + path.Base(file.realPath) }

func (r *reading) script(b *batch) remote.Script {
	p := b.parts[0]
	var flags, pattern string
	if p.context != everyLine {
		flags, pattern = r.filter.flags+" -B "+strconv.Itoa(p.context), r.filter.pattern
		if p.context >= wideContext {
			flags += " -A " + strconv.Itoa(p.context)
		}
	}
	flag := func(on bool) string {
		if on {
			return "1"
		}
		return ""
	}
	// An incident file has one stamp, and a small file that comes whole is its own sample.
	isOwnSample := p.file.compressed() || p.context == everyLine && p.isWhole() && p.firstLine <= 1 && p.size() <= smallFile
	samples := flag(!isOwnSample && p.head == nil && slices.ContainsFunc(b.parts, func(p *part) bool { return p.file.kind != ffdcFile }))
	script := remote.Script{Text: batchScript, Args: []string{flags, pattern, samples, path.Dir(p.file.realPath)}, MaxOutput: math.MaxInt64 >> 20}
	if b.names != nil {
		sift := ""
		if len(b.parts) > waveFiles && p.context > wideContext && samples == "" {
			sift = r.filter.flags
		}
		script.Args = append(script.Args, sift)
	}
	for _, p := range b.parts {
		script.Args = append(script.Args, relativeName(p.file))
		script.Heavy = script.Heavy || p.size() > smallFile
	}
	if b.names == nil {
		script.Text = fileScript
		script.Args = append(script.Args, strconv.FormatInt(p.from/block, 10), strconv.FormatInt(max(0, p.to-p.from)/block, 10), flag(p.from != p.origin()), strconv.Itoa(p.firstLine))
	}
	return script
}

var errSatisfied = errors.New("the rest is not needed")

// work runs the batches in one round trip.
func (r *reading) work(ctx context.Context, all []*batch) {
	scripts := make([]remote.Script, len(all))
	for i, b := range all {
		scripts[i] = r.script(b)
	}
	w := worker{reading: r, settled: map[*part]bool{}}
	for _, b := range all {
		w.queue = append(w.queue, b.parts...)
	}
	err := r.host.Run(ctx, func(out *remote.Output) error { return w.read(out, all) }, scripts...)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range w.queue {
		switch {
		case w.settled[p]:
		case r.needless != nil && r.needless(p.file):
			r.stoppedEarly = true
		case errors.Is(err, errSatisfied):
			r.again = append(r.again, p)
		default:
			r.skip(p.file.Path, whyUnread(ctx, err))
		}
	}
}

func whyUnread(ctx context.Context, err error) string {
	if ctx.Err() != nil || err == nil {
		return "time ran out before all of it was read; narrow start_time or log_files"
	}
	return err.Error()
}

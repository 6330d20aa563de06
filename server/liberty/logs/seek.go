package logs

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/liberty/stamp"
	"github.com/triage-mcp/triage-mcp/server/remote"
	"github.com/triage-mcp/triage-mcp/server/timearg"
)

const (
	// largeFile is the size from which finding a window costs less than searching the whole file.
	largeFile = 4 << 20
	// disorder is how far apart in time neighbouring entries may be written out of order.
	disorder = 2 * time.Minute
)

// probeScript prints single blocks of a file.
const probeScript = `section file
cd -P "$1" && [ "$PWD" = "$1" ] && [ -f "$2" ] && [ ! -h "$2" ] && [ -r "$2" ] || return 0
f=$2; shift 2
for skip; do section "$skip"; dd bs=16384 skip="$skip" count=1 <"$f"; done; :`

// seeker narrows a part to a window, from the times in a few of its blocks.
type seeker struct {
	part   *part
	window timearg.Window
	clock  *stamp.Clock
	// wanted holds the offsets to probe next.
	wanted []int64
	probes []probe
	// outside says that the whole file lies after the window.
	outside bool
}

type probe struct {
	offset           int64
	earliest, latest time.Time
}

// narrow cuts large files down to the ranges that hold the window. It is only
// a saving: whatever cannot be narrowed with confidence is left whole.
func (s *site) narrow(ctx context.Context, parts []*part, window timearg.Window) []*part {
	var seekers []*seeker
	for _, p := range parts {
		if window != (timearg.Window{}) && p.file.Size > largeFile && !p.file.compressed() && p.file.kind != consoleFile && p.file.kind != ffdcFile {
			seekers = append(seekers, &seeker{part: p, window: window, wanted: []int64{0}})
		}
	}
	// Among many files few straddle an end of the window, and their first blocks show which.
	if len(seekers) <= 3 {
		for _, k := range seekers {
			k.wanted = append(k.wanted, k.fromTheEnd()...)
		}
	}
	const mostRounds = 6
	active := slices.Clone(seekers)
	for round := 0; round < mostRounds && len(active) > 0; round++ {
		if s.probe(ctx, active) != nil {
			break
		}
		active = slices.DeleteFunc(active, func(k *seeker) bool { k.plan(); return len(k.wanted) == 0 })
	}
	return slices.DeleteFunc(parts, func(p *part) bool {
		return slices.ContainsFunc(seekers, func(k *seeker) bool { return k.part == p && k.outside })
	})
}

// fromTheEnd spaces probes ever wider, since most windows are recent.
func (k *seeker) fromTheEnd() []int64 {
	size := k.part.file.Size
	offsets := []int64{(size - block) / block * block}
	for back := int64(512 << 10); back < size; back *= 4 {
		offsets = append(offsets, (size-back)/block*block)
	}
	return offsets
}

func (s *site) probe(ctx context.Context, seekers []*seeker) error {
	scripts := make([]remote.Script, len(seekers))
	for i, k := range seekers {
		scripts[i] = remote.Script{Text: probeScript, Args: []string{path.Dir(k.part.file.realPath), relativeName(k.part.file)}}
		for _, offset := range k.wanted {
			scripts[i].Args = append(scripts[i].Args, strconv.FormatInt(offset/block, 10))
		}
	}
	blocks := make([]map[int64][]byte, 0, len(seekers))
	err := s.host.Run(ctx, func(out *remote.Output) error {
		for out.Next() {
			if skip, err := strconv.ParseInt(out.Name, 10, 64); err != nil {
				blocks = append(blocks, map[int64][]byte{})
			} else if text := out.Text(); skip == 0 {
				blocks[len(blocks)-1][0] = []byte(text)
			} else {
				blocks[len(blocks)-1][skip*block] = []byte(text[strings.IndexByte(text, '\n')+1:])
			}
		}
		return nil
	}, scripts...)
	for i := range blocks {
		seekers[i].learn(blocks[i])
	}
	return err
}

func (k *seeker) learn(blocks map[int64][]byte) {
	p := k.part
	if head, ok := blocks[0]; ok {
		p.head = head
	}
	if tail := blocks[k.fromTheEnd()[0]]; tail != nil {
		p.tail = tail
	}
	k.clock = stamp.NewClock(p.zone, p.file.Modified, p.head, p.tail)
	for offset, text := range blocks {
		found := probe{offset: offset}
		for line := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) {
			o := readOpening(line)
			if object := decodeJSON(bytes.TrimSpace(line)); object != nil {
				o = object.opening
			}
			if !o.stamped {
				continue
			}
			at := k.clock.Time(o.stamp)
			if found.earliest.IsZero() || at.Before(found.earliest) {
				found.earliest = at
			}
			if at.After(found.latest) {
				found.latest = at
			}
		}
		if !found.latest.IsZero() {
			k.probes = append(k.probes, found)
		}
	}
	slices.SortFunc(k.probes, func(a, b probe) int { return int(a.offset/block - b.offset/block) })
}

// plan sets the part's range from the probes so far, and chooses the next ones.
func (k *seeker) plan() {
	p, from, to := k.part, k.window.From, k.window.To
	onlyHead := len(k.wanted) == 1
	p.from, p.to, k.wanted = 0, 0, nil
	if len(k.probes) == 0 {
		return
	}
	for i := 1; i < len(k.probes); i++ {
		if k.probes[i].latest.Before(k.probes[i-1].earliest.Add(-disorder)) {
			return // The clock was set back, or the file was put together from several.
		}
	}
	if first := k.probes[0]; onlyHead {
		k.outside = !to.IsZero() && first.earliest.After(to.Add(disorder)) && !first.earliest.After(p.file.Modified)
		if !k.outside && (first.earliest.Before(from) || !to.IsZero() && p.file.Modified.After(to)) {
			k.probes, k.wanted = nil, append([]int64{0}, k.fromTheEnd()...)
		}
		return
	}
	// The window starts between p.from and startsBy, and ends between endsFrom and p.to.
	startsBy, endsFrom := p.file.Size, int64(0)
	for _, probe := range k.probes {
		switch {
		case probe.latest.Before(from.Add(-disorder)):
			p.from, startsBy, endsFrom = probe.offset, p.file.Size, probe.offset
		case to.IsZero() || !probe.earliest.After(to.Add(disorder)):
			startsBy, endsFrom, p.to = min(startsBy, probe.offset), probe.offset, 0
		case p.to == 0:
			startsBy, p.to = min(startsBy, probe.offset), probe.offset+block
		}
	}
	k.refine(p.from, startsBy)
	if !to.IsZero() && endsFrom != p.from {
		k.refine(endsFrom, p.from+p.size())
	}
}

// refine asks for probes across a range, if ruling most of it out is worth a round trip.
func (k *seeker) refine(from, to int64) {
	const pieces = 8
	if to-from <= 4*largeFile || to-from < k.part.size()/4 {
		return
	}
	for i := int64(1); i < pieces; i++ {
		k.wanted = append(k.wanted, (from+(to-from)*i/pieces)/block*block)
	}
}

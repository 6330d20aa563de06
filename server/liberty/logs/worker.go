package logs

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/triage-mcp/triage-mcp/server/remote"
)

// worker reads the output of one shell.
type worker struct {
	*reading
	queue []*part
	// settled holds the parts that are answered, skipped or queued again.
	settled map[*part]bool
	lines   *bufio.Reader
	long    []byte
}

func (w *worker) read(out *remote.Output, all []*batch) error {
	w.lines = bufio.NewReaderSize(nil, 32<<10)
	hasSection := out.Next()
	for _, b := range all {
		var before int
		var finished []*splitter
		var status string
		for hasSection = hasSection && out.Next(); hasSection && out.Name != "batch"; hasSection = out.Next() {
			switch status = out.Name; status {
			case "heads", "tails":
				readSamples(out.Name, out.Text(), b.parts)
			case "before":
				before, _ = strconv.Atoi(strings.TrimSpace(out.Text()))
			case "lines":
				var err error
				if finished, err = w.readLines(out, b, before); err != nil {
					return err
				}
			}
		}
		if !hasSection && out.Err() != nil && status != "done" {
			for _, s := range finished {
				w.settle(s, false)
			}
			return out.Err()
		}
		if w.conclude(b, finished, status); w.satisfied() && len(w.queue) > 0 {
			return errSatisfied
		}
	}
	return nil
}

// conclude deals with a batch once its script has said how it went.
func (w *worker) conclude(b *batch, finished []*splitter, status string) {
	if status == "done" {
		for _, s := range finished {
			w.settle(s, true)
		}
	}
	for _, p := range b.parts {
		switch {
		case w.settled[p]:
		case status == "done":
			w.settleEmpty(p)
		case status == "denied":
			w.giveUp(p, deniedReason)
		case status == "gone":
			w.giveUp(p, "it was moved or removed during the call, as by rotation; ask again")
		case b.names == nil && p.context == everyLine:
			w.giveUp(p, "reading it failed on the host")
		default: // One file spoilt the batch, or this grep lacks an option.
			if p.alone = true; b.names == nil {
				p.context = everyLine
			}
			w.retry(p)
		}
	}
}

func (w *worker) splitterFor(p *part) *splitter {
	return &splitter{part: p, sink: w.open(p), bridges: p.context == leanContext}
}

// settleEmpty commits a part in which nothing matched, unless it is settled already.
func (w *worker) settleEmpty(p *part) {
	if w.settled[p] {
		return
	}
	// A refusal must not depend on a match, or a search could spell out a key.
	if refusal := whyNotALog(p.head); refusal != "" {
		w.giveUp(p, refusal)
		return
	}
	w.commit(p, w.open(p), true)
}

func (w *worker) giveUp(p *part, reason string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.settled[p] = true
	w.skip(p.file.Path, reason)
}

func (w *worker) retry(p *part) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.settled[p] = true
	w.again = append(w.again, p)
}

// settle commits what a splitter found, or queues its part again with more context.
func (w *worker) settle(s *splitter, whole bool) {
	p := s.part
	switch {
	case s.refusal != "" && p.head == nil && p.context != everyLine: // Only a match brought its start to light.
		w.settleEmpty(p)
	case s.refusal != "":
		w.giveUp(p, s.refusal)
	case s.verdict == widen && whole:
		p.context = wider[p.context]
		w.retry(p)
	default:
		w.commit(p, s.sink, whole)
	}
}

func (w *worker) commit(p *part, found sink, whole bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.settled[p] = whole
	if instead := found.commit(whole); instead != nil {
		w.again = append(w.again, instead)
	}
}

// satisfied reports whether nothing that is still to come from this shell can matter.
func (w *worker) satisfied() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) > 0 && w.settled[w.queue[0]] {
		w.queue = w.queue[1:]
	}
	return w.needless != nil && !slices.ContainsFunc(w.queue, func(p *part) bool { return !w.settled[p] && !w.needless(p.file) })
}

// readLines splits a script's lines into entries. It returns the splitters that wait for the script's status.
func (w *worker) readLines(out *remote.Output, b *batch, before int) (finished []*splitter, err error) {
	p := b.parts[0]
	if b.names == nil && p.context == everyLine {
		return w.readPlain(out, p, before)
	}
	w.lines.Reset(out)
	var s *splitter
	var name []byte
	// trailing counts the lines since the last match: fewer than grep was asked for show the file's end.
	var trailing int
	// passed counts the batch's files that grep has left behind.
	var passed int
	finish := func() {
		if s != nil {
			s.finish(trailing < s.part.context || s.part.context == everyLine)
			finished = append(finished, s)
		}
	}
	for {
		line, cut, err := w.nextLine()
		if err != nil {
			finish()
			return finished, nil
		}
		number, matched, text, ok := numbered(line, name)
		if !ok || s == nil {
			if b.names != nil {
				if p, name = b.partOf(line); p == nil {
					p, name = b.parts[0], nameOf(s)
					continue
				}
			}
			if number, matched, text, ok = numbered(line, name); !ok {
				continue
			}
			if finish(); s != nil { // Grep has moved on, and what it found so far may make older files needless.
				w.settle(s, true)
				for ; passed < len(b.parts) && b.parts[passed] != p; passed++ {
					w.settleEmpty(b.parts[passed])
				}
				if finished = nil; w.satisfied() {
					return nil, errSatisfied
				}
			}
			s = w.splitterFor(p)
		}
		if trailing++; matched {
			trailing = 0
		}
		w.feed(s, before+number, text, cut, number == 1)
	}
}

func nameOf(s *splitter) []byte {
	if s == nil {
		return nil
	}
	return []byte(relativeName(s.part.file))
}

func (w *worker) feed(s *splitter, number int, text []byte, cut, first bool) {
	if cut {
		s.part.hasCutLine = true
		w.mu.Lock()
		w.skip(s.part.file.Path, "it has a line of over 8 MiB, the rest of which was not read")
		w.mu.Unlock()
	}
	if !first || s.part.from == 0 { // A range starts in the middle of a line.
		s.add(number, text)
	} else {
		s.startsRange = true
	}
}

func (w *worker) readPlain(out *remote.Output, p *part, before int) ([]*splitter, error) {
	s := w.splitterFor(p)
	var source io.Reader = out
	var err error
	if p.file.compressed() {
		source, err = gzip.NewReader(out)
	}
	w.lines.Reset(source)
	for number := max(1, p.firstLine); err == nil && s.verdict == more; number++ {
		var line []byte
		var cut bool
		if line, cut, err = w.nextLine(); err == nil {
			w.feed(s, before+number, line, cut, number == 1)
		}
	}
	s.finish(true)
	switch {
	case err == nil && p.size() <= smallFile:
	case err == nil: // The sink has had enough.
		w.settle(s, true)
		return nil, errSatisfied
	case !errors.Is(err, io.EOF) && out.Err() == nil:
		w.settle(s, false)
		w.giveUp(p, "it is damaged, and was read only up to the damage: "+err.Error())
		return nil, nil
	}
	return []*splitter{s}, nil
}

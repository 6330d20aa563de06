package logs

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

// nextLine returns a line, valid until the next call. Cut says that it was longer than longestLine.
func (w *worker) nextLine() (line []byte, cut bool, err error) {
	line, err = w.lines.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		w.long = append(w.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) {
			if line, err = w.lines.ReadSlice('\n'); len(w.long) < longestLine {
				w.long = append(w.long, line...)
			} else {
				cut = true
			}
		}
		line = w.long
	}
	// A line that a failure broke off is dropped: it may end in the middle of a secret.
	if len(line) > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return line, cut, err
}

// numbered takes "name:12:text" or "name-12-text" apart. The name may be empty.
func numbered(line, name []byte) (number int, matched bool, text []byte, ok bool) {
	at := len(name)
	if at > 0 {
		if !bytes.HasPrefix(line, name) || len(line) == at || line[at] != ':' && line[at] != '-' {
			return 0, false, nil, false
		}
		at++
	}
	for ; at < len(line) && line[at]-'0' < 10; at++ {
		number = number*10 + int(line[at]-'0')
	}
	if number == 0 || at == len(line) || line[at] != ':' && line[at] != '-' {
		return 0, false, nil, false
	}
	return number, line[at] == ':', line[at+1:], true
}

// partOf finds the file that a line of grep's comes from.
func (b *batch) partOf(line []byte) (*part, []byte) {
	const longestName = 260
	for i, c := range line[:min(len(line), longestName)] {
		if c != ':' && c != '-' {
			continue
		}
		if p := b.names[string(line[:i])]; p != nil {
			if _, _, _, ok := numbered(line, line[:i]); ok {
				return p, bytes.Clone(line[:i])
			}
		}
	}
	return nil, nil
}

// readSamples takes apart the output of head or tail, which put "==> name <==" before each file.
func readSamples(section, text string, parts []*part) {
	title := func(p *part) string { return "\n==> " + relativeName(p.file) + " <==\n" }
	_, text, _ = strings.Cut(text, title(parts[0]))
	for i, p := range parts {
		sample := text
		if i+1 < len(parts) {
			sample, text, _ = strings.Cut(text, title(parts[i+1]))
		}
		if section == "heads" {
			p.head = []byte(sample)
		} else if _, whole, ok := strings.Cut(sample, "\n"); ok { // Its first line is cut, and could pass for another date.
			p.tail = []byte(whole)
		}
	}
}

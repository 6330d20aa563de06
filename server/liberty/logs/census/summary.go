package census

import (
	"strconv"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/liberty/logs/entry"
	"github.com/triage-mcp/triage-mcp/server/liberty/msgid"
	"github.com/triage-mcp/triage-mcp/server/liberty/stamp"
)

// takeSummaryRow reads "index count first last exception source probe". A repeated incident
// gets no file of its own, so only this table has its count.
func (k *sink) takeSummaryRow(r *entry.Record) {
	text := r.Redacted()
	fields := strings.Fields(strings.Replace(text, "*", " ", 1))
	exception, stamps := strings.Clone(msgid.Exception(text)), firstTwoStamps([]byte(text))
	if len(fields) < 5 || exception == "" || len(stamps) < 2 {
		return
	}
	count, err := strconv.Atoi(fields[1])
	if err != nil || count <= 0 {
		return
	}
	first, last := r.Clock.Time(stamps[0]), r.Clock.Time(stamps[1])
	key := Key{channel: summaryChannel, Exception: exception, Shape: first.String() + text[stamps[1].End:]}
	row := strings.Join(fields, " ")
	sampleAt := func(at time.Time) Sample {
		return Sample{Entry: entry.Entry{Time: at, File: r.File.Path, Line: r.Line, Exception: exception, Text: row}, Opening: row}
	}
	if count > 1 {
		k.count(key, sampleAt(first), "", 1)
		count--
	}
	// Of a row that the window cuts through, only one occurrence is known to be on each side.
	if sideOf(k.census.Window, first) != sideOf(k.census.Window, last) {
		count = 1
	}
	k.count(key, sampleAt(last), "", count)
}

func firstTwoStamps(row []byte) (stamps []stamp.Stamp) {
	for at := 1; at < len(row) && len(stamps) < 2; at++ {
		if row[at-1] != ' ' || row[at] == ' ' {
			continue
		}
		if s, ok := stamp.At(row, at); ok {
			stamps, at = append(stamps, s), s.End
		}
	}
	return stamps
}

package logs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty"
	"github.com/triage-mcp/triage-mcp/server/liberty/msgid"
	"github.com/triage-mcp/triage-mcp/server/match"
	"github.com/triage-mcp/triage-mcp/server/timearg"
)

const (
	sampleLine    = 500
	sampleContext = 2500
)

// builtinPatterns describe, for patterns_used, what package msgid recognises.
var builtinPatterns = []string{`[\w$]+(\.[\w$]+)+(Exception|Error)\b`, `\b[A-Z][A-Z0-9]{1,9}\d{3,5}[EWF]\b`}

// ScanQuery asks what went wrong, and how often.
type ScanQuery struct {
	Window timearg.Window
	// Files, unless empty, names the files to read.
	Files []string
	// Patterns, unless empty, are counted instead of message IDs and exceptions.
	Patterns    []string
	WithContext bool
	Cursor      string
}

// ScanResult is the answer of scan_errors.
type ScanResult struct {
	Origin
	PatternsUsed []string `json:"patterns_used"`
	// Errors come most frequent first.
	Errors []Error `json:"errors"`
	// OtherErrors are entries of level E or F that name neither an ID nor an exception, by wording.
	OtherErrors  []Error   `json:"other_errors,omitempty"`
	SkippedFiles []Skipped `json:"skipped_files"`
	answer.Coverage
}

// Error is the occurrences of one message ID, root exception or match.
type Error struct {
	Identifier string     `json:"identifier"`
	Type       string     `json:"type"`
	Count      int        `json:"count"`
	Meaning    string     `json:"meaning,omitempty"`
	FirstSeen  *time.Time `json:"first_seen"`
	LastSeen   *time.Time `json:"last_seen"`
	// RootException is that of the latest entry with this message ID that has one.
	RootException string   `json:"root_exception,omitempty"`
	FFDCFile      string   `json:"ffdc_file,omitempty"`
	Files         []string `json:"files"`
	// The sample is the latest occurrence.
	SampleLine    string   `json:"sample_line"`
	SampleFile    string   `json:"sample_file"`
	SampleAt      int      `json:"sample_line_number"`
	FromByte      int64    `json:"from_byte,omitempty"`
	SampleContext []string `json:"sample_context,omitempty"`
}

// Scan counts errors exactly.
func Scan(ctx context.Context, server *liberty.Server, query ScanQuery) (ScanResult, error) {
	c := &census{window: query.Window, withContext: query.WithContext}
	result := ScanResult{PatternsUsed: builtinPatterns, Errors: []Error{}, Coverage: answer.Whole()}
	if len(query.Patterns) > mostTerms {
		return result, fmt.Errorf("patterns takes at most %d; split them over several calls", mostTerms)
	} else if len(query.Patterns) > 0 {
		result.PatternsUsed = nil
	}
	for i, text := range query.Patterns {
		pattern, err := match.Compile(fmt.Sprintf("patterns[%d]", i), text)
		if err != nil {
			return result, err
		}
		c.patterns, result.PatternsUsed = append(c.patterns, pattern), append(result.PatternsUsed, answer.Quote(text, 200))
	}
	skip, err := answer.ParseCursor[uint32](query.Cursor)
	if err != nil {
		return result, err
	}
	s, err := visit(ctx, server, false)
	if err != nil {
		return result, err
	}
	kinds := censusKinds
	if c.patterns != nil {
		kinds = append(slices.Clone(kinds), accessFile)
	}
	files, err := s.choose(query.Files, kinds...)
	if err != nil {
		return result, err
	}
	c.run(ctx, s, files, 0)
	result.Origin, result.SkippedFiles = s.origin(), s.report(&result.Coverage)
	result.fill(errorsOf(c.distinct(s, &result.Coverage), c.patterns != nil), int(skip))
	return result, nil
}

const otherType = "other"

// errorsOf regroups entries by each identifier that they hold.
func errorsOf(groups []*group, custom bool) (rows []Error) {
	type identity struct{ identifier, kind string }
	merged := map[identity]*group{}
	add := func(identifier, kind string, g *group) {
		into := merged[identity{identifier, kind}]
		if into == nil {
			into = &group{}
			merged[identity{identifier, kind}] = into
		}
		if into.exception == "" || g.exception != "" && g.last().compare(into.last().Entry) > 0 {
			into.exception = g.exception
		}
		into.absorb(g)
		into.incidentFile = cmp.Or(into.incidentFile, g.incidentFile)
	}
	for _, g := range groups {
		for id := range strings.FieldsSeq(g.problems) {
			add(id, "message_id", g)
		}
		switch {
		case custom:
			add(g.shape, "custom", g)
		case g.exception != "":
			add(g.exception, "exception", g)
		case g.shape != "":
			add(g.shape, otherType, g)
		}
	}
	for _, id := range slices.Collect(maps.Keys(merged)) {
		rows = append(rows, merged[id].row(id.identifier, id.kind))
	}
	slices.SortFunc(rows, func(a, b Error) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Type, a.Type), cmp.Compare(a.Identifier, b.Identifier))
	})
	return rows
}

func (g *group) row(identifier, kind string) Error {
	last := g.last()
	text := last.opening
	if !strings.Contains(text, identifier) && last.causeLine != "" && kind != "message_id" {
		text = last.causeLine
	} else if !strings.Contains(text, identifier) && kind == "message_id" {
		text = lineWith(last.Text, identifier)
	}
	row := Error{
		Identifier: identifier, Type: kind, Count: g.count, Meaning: msgid.Meaning(identifier), FFDCFile: g.incidentFile, Files: g.files,
		FirstSeen: optional(g.first.Time), LastSeen: optional(last.Time),
		SampleLine: answer.Clip(text, sampleLine), SampleFile: last.File, SampleAt: last.Line, FromByte: last.FromByte,
	}
	if kind == "message_id" {
		row.RootException = g.exception
	}
	if last.context != nil {
		row.SampleContext, _ = last.context.render(sampleContext, last.lastLine)
	}
	return row
}

func (result *ScanResult) fill(rows []Error, skip int) {
	room := budget - answer.Size(result)
	for i := skip; i < len(rows); i++ {
		row := rows[i]
		row.SampleFile, row.FFDCFile = result.name(row.SampleFile), result.name(row.FFDCFile)
		for i, file := range row.Files {
			row.Files[i] = result.name(file)
		}
		if answer.Size(row) > budget/2 {
			row.SampleContext = nil
		}
		if room -= answer.Size(row) + 1; room < 0 {
			result.Cut("%d rarer errors follow; pass next_cursor for them.", len(rows)-i)
			result.NextCursor = answer.Cursor(i)
			return
		}
		if row.FromByte > 0 {
			noteRelativeLines(&result.Coverage)
		}
		if row.Type == otherType {
			result.OtherErrors = append(result.OtherErrors, row)
		} else {
			result.Errors = append(result.Errors, row)
		}
	}
}

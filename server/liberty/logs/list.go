package logs

import (
	"context"
	"slices"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty"
)

// Listing is the answer of list_logs.
type Listing struct {
	Origin
	Files        []*File   `json:"files"`
	TotalFiles   int       `json:"total_files"`
	TotalBytes   int64     `json:"total_bytes"`
	SkippedFiles []Skipped `json:"skipped_files"`
	answer.Coverage
}

// List returns a server's log files, newest first, but incident files, which may be thousands, last.
func List(ctx context.Context, server *liberty.Server, cursor string) (Listing, error) {
	skip, err := answer.ParseCursor[uint32](cursor)
	if err != nil {
		return Listing{}, err
	}
	s, err := visit(ctx, server, false)
	if err != nil {
		return Listing{}, err
	}
	result := Listing{Origin: s.origin(), TotalFiles: len(s.files), Coverage: answer.Whole()}
	s.skipped = s.gaps
	result.SkippedFiles = s.report(&result.Coverage)
	var logs, incidents []*File
	var unreadable int
	for _, file := range s.files {
		if result.TotalBytes += file.Size; file.Unreadable {
			unreadable++
		}
		if file.kind == ffdcFile {
			incidents = append(incidents, file)
		} else {
			logs = append(logs, file)
		}
	}
	if unreadable > 0 {
		result.Note("%d of these files cannot be read: %s.", unreadable, deniedReason)
	}
	if len(s.files) == 0 && result.Complete {
		result.Note("There is no log in %s; the server has never started, or logs only to its standard output.", s.directory())
	}
	files := slices.Concat(logs, incidents)[min(int(skip), len(s.files)):]
	result.Files = []*File{}
	room := budget - answer.Size(result)
	for _, file := range files {
		file.Path = s.Secrets.Text(result.name(file.Path))
		if room -= answer.Size(file) + 1; room < 0 {
			result.Cut("%d more files follow; pass next_cursor for them.", len(files)-len(result.Files))
			result.NextCursor = answer.Cursor(int(skip) + len(result.Files))
			break
		}
		result.Files = append(result.Files, file)
	}
	return result, nil
}

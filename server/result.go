package server

import (
	"github.com/mark3labs/mcp-go/mcp"
	fastjson "github.com/segmentio/encoding/json"

	"github.com/triage-mcp/triage-mcp/server/tools"
)

// result hands an answer to mcp-go, with its content in parcels.
func result(out tools.Output, parcels *parcels) *mcp.CallToolResult {
	var text []byte
	if out.Text == "" {
		text = quoteJSON(out.JSON)
	} else {
		text = fastjson.AppendEscape(make([]byte, 0, len(out.Text)*9/8), out.Text, 0)
	}
	return &mcp.CallToolResult{
		IsError:              out.IsError,
		Content:              []mcp.Content{mcp.NewTextContent(parcels.hold(text))},
		RawStructuredContent: []byte(`"` + parcels.hold(out.JSON) + `"`),
	}
}

// quoteJSON writes compact JSON as a JSON string. It can hold no control character, and
// so many quotes that a general encoder, which looks for long clean runs, is several times slower.
func quoteJSON(compact []byte) []byte {
	quoted := make([]byte, 2*len(compact)+2)
	quoted[0] = '"'
	n := 1
	for _, c := range compact {
		if c == '"' || c == '\\' {
			quoted[n] = '\\'
			n++
		}
		quoted[n] = c
		n++
	}
	quoted[n] = '"'
	return quoted[:n+1]
}

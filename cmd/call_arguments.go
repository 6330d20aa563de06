package cmd

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

// argumentType is as much of a JSON Schema as typing a word needs.
type argumentType struct {
	Type  string
	Items *argumentType
}

func argumentNames(tool mcp.Tool) []string {
	return slices.Sorted(maps.Keys(tool.InputSchema.Properties))
}

// newRequest types key=value words by the tool's schema, so that pattern=404 stays
// a string. What does not fit is sent as text: the server words the error.
func newRequest(name string, words []string, tools []mcp.Tool) (request mcp.CallToolRequest, err error) {
	var types map[string]argumentType
	if i := slices.IndexFunc(tools, func(tool mcp.Tool) bool { return tool.Name == name }); i >= 0 {
		schema, _ := json.Marshal(tools[i].InputSchema.Properties)
		_ = json.Unmarshal(schema, &types) // A property that has no single type is left untyped.
	}
	arguments, lists := map[string]json.RawMessage{}, map[string][]json.RawMessage{}
	for _, word := range words {
		key, value, ok := strings.Cut(word, "=")
		switch {
		case !ok:
			return request, fmt.Errorf("%q is not key=value; write each argument as in since=15m, and each path after its own -f", word)
		case types[key].Type == "array":
			lists[key] = append(lists[key], types[key].list(value)...)
			arguments[key], _ = json.Marshal(append([]json.RawMessage{}, lists[key]...))
		case arguments[key] != nil:
			return request, fmt.Errorf("%s is given twice", key)
		default:
			arguments[key] = types[key].scalar(value)
		}
	}
	request.Params.Name, request.Params.Arguments = name, arguments
	return request, nil
}

func (t argumentType) scalar(text string) json.RawMessage {
	if t.Type == "boolean" {
		text = strings.ToLower(text)
	}
	if t.Type != "string" && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text)
	return quoted
}

func (t argumentType) list(text string) (items []json.RawMessage) {
	if t.Items == nil {
		t.Items = &argumentType{Type: "string"}
	}
	// [0-9] and [404] are patterns, not lists of strings.
	isJSON := strings.HasPrefix(text, `["`) || text == "[]" || t.Items.Type != "string" || strings.HasPrefix(text, `[ "`)
	if text == "" || isJSON && json.Unmarshal([]byte(text), &items) == nil {
		return items
	}
	// In a pattern such as \d{1,3} or (a,b) the comma separates nothing.
	if strings.ContainsAny(text, "{[(") {
		return []json.RawMessage{t.Items.scalar(text)}
	}
	for item := range strings.SplitSeq(text, ",") {
		items = append(items, t.Items.scalar(strings.TrimSpace(item)))
	}
	return items
}

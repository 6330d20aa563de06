package cmd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHelpAndCompletionKnowTheTools(t *testing.T) {
	for line, want := range map[string]string{
		"call triage --help":            `since=STRING`,
		"call --help":                   "--syslog-root",
		"call triage --target orders":   "write target=VALUE",
		"call triage --tarjet orders":   "see triage-mcp call --help",
		"__complete call ":              "health_check\t",
		"__complete call -f x triage ":  "selector=\t",
		"__complete serve --transport ": "stdio\nhttp\n",
		"version":                       "triage-mcp version",
	} {
		var out strings.Builder
		root := newRootCommand()
		root.SetOut(&out)
		root.SetErr(&out)
		root.SetArgs(strings.Split(line, " "))
		if err := root.Execute(); err != nil {
			out.WriteString(err.Error())
		}
		assert.Contains(t, out.String(), want, line)
	}
	assert.Equal(t, 2, Execute([]string{"triage", "-f", "estate.yaml"}))
}

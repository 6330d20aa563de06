package incidents

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/triage-mcp/triage-mcp/test/harness"
)

// These are the calls of an agent that knows only the tools' list. Each works, or says what would.
func TestNaturalGuesses(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	databaseKilled(s)
	client := s.serve().Client
	assert.Contains(t, client.Call(t, "scan_errors", harness.Args{"since": "15m"}).Text, "J2CA0045E")
	assert.Contains(t, client.Call(t, "read_config", harness.Args{"match": "dataSource"}).Text, "jdbc/orders")
	var found struct{ Results []any }
	client.Call(t, "analyze_logs", harness.Args{"search": "J2CA0045E", "limit": 2}).Decode(t, &found)
	assert.Len(t, found.Results, 2)

	assert.Contains(t, client.Call(t, "analyze_logs", harness.Args{"search": "J2CA0045E|SRVE0777E"}).Text, "not a regex")
	assert.Contains(t, client.Fail(t, "check_resources", harness.Args{"target": "shop-db"}), "syslog tool's source")
	_, err := client.Try("execute_sql", harness.Args{"sql": "VALUES 1"})
	assert.ErrorContains(t, err, "adHocSQL")
}

func TestNoProbeIsSuggestedWithNothingToProbe(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.start(5 * hour)
	s.repeat(4*minute, 0, 5*second, 'E', poolTimeout)
	text := triage(t, s.serve().Client, orders).text
	assert.Contains(t, text, "next: analyze_logs")
	assert.NotContains(t, text, "check_connectivity")
}

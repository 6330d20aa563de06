// Package estate starts one of each backend, with a little of everything in it,
// for tests and benchmarks that call every tool.
package estate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
	"github.com/triage-mcp/triage-mcp/test/libertysim"
	"github.com/triage-mcp/triage-mcp/test/mapepire"
	"github.com/triage-mcp/triage-mcp/test/sshhost"
)

// Call is a call that succeeds on the estate.
type Call struct {
	Tool string
	Args harness.Args
}

// Calls has one for each built-in tool, and one for a ToolSet's.
var Calls = []Call{
	{"list_targets", nil},
	{"triage", harness.Args{"target": "orders"}},
	{"timeline", harness.Args{"timestamp": "1m", "target": "orders"}},
	{"read_config", harness.Args{"target": "orders"}},
	{"compare_config", harness.Args{"selector": "app=shop"}},
	{"health_check", harness.Args{"target": "orders"}},
	{"check_resources", harness.Args{"target": "orders"}},
	{"check_connectivity", harness.Args{"target": "orders"}},
	{"list_logs", harness.Args{"target": "billing"}},
	{"analyze_logs", harness.Args{"target": "billing", "search": []string{"refused"}}},
	{"scan_errors", harness.Args{"target": "billing"}},
	{"read_log", harness.Args{"target": "billing"}},
	{"check_jvm", harness.Args{"target": "billing"}},
	{"syslog_sources_tool", nil},
	{"syslog_search_tool", harness.Args{"severity": "err"}},
	{"syslog_grep_tool", harness.Args{"pattern": "refused|timeout"}},
	{"syslog_tail_tool", harness.Args{"source": "web1"}},
	{"syslog_context_tool", harness.Args{"timestamp": "5m"}},
	{"syslog_stats_tool", nil},
	{"syslog_patterns_tool", nil},
	{"ibmi_health", nil},
	{"describe_sql_object", harness.Args{"object_name": "ORDERS"}},
	{"execute_sql", harness.Args{"sql": "SELECT * FROM ORDERS"}},
	{"list_schemas", nil},
	{"list_tables_in_schema", harness.Args{"schema_name": "SHOP"}},
	{"get_table_columns", harness.Args{"schema_name": "SHOP", "table_name": "ORDERS"}},
	{"get_related_objects", harness.Args{"library_name": "SHOP", "file_name": "ORDERS"}},
	{"validate_query", harness.Args{"sql_statement": "SELECT * FROM ORDERS"}},
	{"recent_orders", harness.Args{"limit": 5}},
}

const declared = `---
apiVersion: triagemcp.dev/v1alpha1
kind: SyslogRoot
metadata: {name: fleet}
spec: {path: logs}
---
apiVersion: triagemcp.dev/v1alpha1
kind: ToolSet
metadata: {name: shop}
spec:
  source: prod
  tools:
    recent_orders:
      description: The latest orders
      parameters: [{name: limit, type: integer}]
      statement: SELECT * FROM ORDERS FETCH FIRST :limit ROWS ONLY
`

// Start returns the file of the estate's manifests, for "serve -f".
func Start(tb testing.TB) string {
	tb.Helper()
	system, err := mapepire.Start(mapepire.Options{Forget: true})
	require.NoError(tb, err)
	tb.Cleanup(system.Close)
	for _, table := range []string{"FROM ORDERS", "SYSSCHEMAS", "SYSTABLES", "SYSCOLUMNS2", "RELATED_OBJECTS", "PARSE_STATEMENT"} {
		system.On(table, mapepire.Table("ID INTEGER, NAME", []any{1, "first"}, []any{2, "second"}))
	}
	system.On("GENERATE_SQL", mapepire.Table("SRCDTA", []any{"CREATE TABLE ORDERS (ID INTEGER)"}))

	host := sshhost.Start(tb, sshhost.Options{})
	var targets []sshhost.Target
	for _, name := range []string{"orders", "billing"} {
		server := host.Liberty(libertysim.Options{Name: name})
		require.NoError(tb, server.Append("logs/messages.log", libertysim.Line(time.Now(), 'E', "SRVE0777E: java.net.ConnectException: Connection refused")))
		targets = append(targets, sshhost.Target{Server: server, Labels: map[string]string{"app": "shop"},
			Spec: map[string]any{"dependencies": []string{fmt.Sprint("127.0.0.1:", server.Port)}}})
	}

	directory := tb.TempDir()
	writeLogs(tb, filepath.Join(directory, "logs"))
	manifests := strings.Join([]string{host.Manifests(targets...), system.Manifest("prod", "adHocSQL: true"), declared}, "\n---\n")
	require.NoError(tb, os.WriteFile(filepath.Join(directory, "estate.yaml"), []byte(manifests), 0o600))
	return filepath.Join(directory, "estate.yaml")
}

// writeLogs gives four sources a line a second for the last half hour.
func writeLogs(tb testing.TB, root string) {
	tb.Helper()
	now := time.Now().UTC()
	for _, source := range []string{"web1", "web2", "db1", "queue"} {
		var lines strings.Builder
		for ago := 1800; ago > 0; ago-- {
			text := fmt.Sprintf("INFO request %d served in %dms", ago*7919, ago%400)
			if ago%97 == 0 {
				text = "ERR connection refused by upstream"
			}
			fmt.Fprintf(&lines, "%s %s %[2]s app %s\n", now.Add(-time.Duration(ago)*time.Second).Format(time.RFC3339), source, text)
		}
		require.NoError(tb, os.MkdirAll(filepath.Join(root, source), 0o755))
		require.NoError(tb, os.WriteFile(filepath.Join(root, source, now.Format(time.DateOnly)+".log"), []byte(lines.String()), 0o600))
	}
}

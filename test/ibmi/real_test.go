package ibmi

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
)

const realPack = `sources:
  real:
    host: ${DB2i_HOST}
    port: ${DB2i_PORT}
    user: ${DB2i_USER}
    password: ${DB2i_PASS}
    fingerprint: ${DB2i_FINGERPRINT}
tools:
  values:
    source: real
    description: Values that are easily changed on the way
    statement: |
      SELECT CAST(:big AS BIGINT) AS N, CAST('123456789012345678901.0123456780' AS DECIMAL(31, 10)) AS N,
        DATE('2024-02-29') AS D, TIME('13:04:05') AS T, CAST(:text AS VARCHAR(20) CCSID 1208) AS S
      FROM SYSIBM.SYSDUMMY1 WHERE 'a' NOT IN (:none) AND 1 = :yes -- it's not :big
    parameters:
      - {name: big, type: integer}
      - {name: text, type: string}
      - {name: none, type: array, default: []}
      - {name: "yes", type: boolean, default: true}
  pages:
    source: real
    description: More than two pages
    statement: SELECT COLUMN_NAME FROM QSYS2.SYSCOLUMNS2 WHERE TABLE_SCHEMA = 'QSYS2' FETCH FIRST :count ROWS ONLY
    parameters: [{name: count, type: integer}]
    rowsToFetch: 2500
`

// TestRealSystem only reads. It needs DB2i_HOST, DB2i_USER and DB2i_PASS, and a profile with *JOBCTL.
// For a self-signed certificate set DB2i_FINGERPRINT. A wrong password costs one sign-on each run.
func TestRealSystem(t *testing.T) {
	if os.Getenv("DB2i_HOST") == "" {
		t.Skip("set DB2i_HOST, DB2i_USER and DB2i_PASS to run against a real IBM i")
	}
	t.Setenv("DB2i_FINGERPRINT", os.Getenv("DB2i_FINGERPRINT")) // Empty, rather than not set.
	server := harness.Stdio(t, "--tools", write(t, "real.yaml", realPack), "--builtin-tools", "--execute-sql")
	server.Call(t, "execute_sql", args{"sql": "VALUES 1"})

	t.Run("values", func(t *testing.T) {
		text := server.Call(t, "values", args{"big": json.Number("9007199254740993"), "text": "it's Grüße"}).Text
		assert.Contains(t, text, `[{"N":9007199254740993,"N_2":123456789012345678901.0123456780,"D":"2024-02-29","T":"13:04:05","S":"it's Grüße"}]`)
	})
	t.Run("paging", func(t *testing.T) {
		for count, truncated := range map[int]bool{2500: false, 2501: true} {
			got := try(t, server.Client, "pages", args{"count": count})
			assert.Len(t, got.Data, 2500)
			assert.Equal(t, truncated, got.Metadata.Truncated)
		}
	})
	t.Run("errors", func(t *testing.T) {
		got := try(t, server.Client, "execute_sql", args{"sql": "SELECT * FROM QSYS2.NO_SUCH_TABLE"})
		assert.Equal(t, "42704", got.SQLState)
		assert.Equal(t, -204, got.SQLCode)
	})
	for tool, arguments := range map[string]args{
		"describe_sql_object":   {"object_name": "SYSTABLES", "object_type": "VIEW"},
		"list_schemas":          {"filter": "QSYS2", "include_system": true},
		"list_tables_in_schema": {"schema_name": "QSYS2", "table_filter": "SYSTABLES"},
		"get_table_columns":     {"schema_name": "QSYS2", "table_name": "SYSTABLES"},
		"get_related_objects":   {"library_name": "QSYS", "file_name": "QADBXREF"},
		"validate_query":        {"sql_statement": "SELECT * FROM QSYS2.SYSTABLES"},
	} {
		t.Run(tool, func(t *testing.T) {
			got := try(t, server.Client, tool, arguments)
			assert.NotEmpty(t, got.Data, got.Error)
		})
	}
	t.Run("ibmi_health", func(t *testing.T) {
		var health struct{ Failed, Notices []string }
		server.Call(t, "ibmi_health", nil).Decode(t, &health)
		require.Empty(t, health.Failed, health.Notices)
	})
}

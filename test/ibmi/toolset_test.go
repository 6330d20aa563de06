package ibmi

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
	"github.com/triage-mcp/triage-mcp/test/mapepire"
)

const shopTools = `  source: prod
  tools:
    orders:
      description: Orders of some customers
      statement: |
        SELECT * FROM ORDERS -- :note is a comment, it's not a marker
        WHERE AT > '10:30' AND CUSTOMER IN (:customers) AND OPEN = :open AND NOTE = :note AND ID > :id;
      parameters:
        - {name: customers, type: array, itemType: integer}
        - {name: open, type: boolean, default: true}
        - {name: note, type: string, required: false}
        - {name: id, type: integer, default: 0, min: 0}
    report:
      description: The same as a table
      statement: SELECT * FROM ORDERS
      responseFormat: markdown
    five:
      description: At most five rows
      statement: SELECT * FROM NUMBERS
      rowsToFetch: 5
    all:
      description: Every row
      statement: SELECT * FROM NUMBERS
      fetchAllRows: true
    purge:
      description: Delete old orders
      statement: DELETE FROM ORDERS WHERE ID < :id
      parameters: [{name: id, type: integer}]
      security: {readOnly: false}`

func TestToolSetTools(t *testing.T) {
	sim := simulator(t)
	sim.On("FROM ORDERS", mapepire.Table("ID BIGINT, ID DECIMAL, NOTE",
		[]any{json.Number("9007199254740993"), json.Number("123456789012345678901.0123456780"), "it's <a|b>\n[!] Grüße"},
		[]any{1, json.Number("0E-10"), nil}))
	server := harness.Serve(t, "-f", write(t, "shop.yaml", sim.Manifest("prod", "allowWrites: true", "queryTimeout: 2s", "jdbcOptions: {libraries: [A, B], naming: system}")+toolSet("shop", shopTools)))
	assert.Empty(t, sim.SignOns(), "the pool is lazy")

	t.Run("binds values and keeps every digit", func(t *testing.T) {
		answer := server.Call(t, "orders", args{"customers": []any{7, "8"}, "id": json.Number("9007199254740993")})
		assert.Contains(t, answer.Text, `"data":[{"ID":9007199254740993,"ID_2":123456789012345678901.0123456780,"NOTE":"it's <a|b>\n[!] Grüße"},{"ID":1,"ID_2":0E-10,"NOTE":null}]`)
		assert.Equal(t, answer.Text, string(answer.Structured))
		sent := last(t, sim)
		assert.Equal(t, "SELECT * FROM ORDERS -- :note is a comment, it's not a marker\nWHERE AT > '10:30' AND CUSTOMER IN (?, ?) AND OPEN = ? AND NOTE = ? AND ID > ?", sent.SQL)
		assert.Equal(t, []string{"7", "8", "1", "", "9007199254740993"}, sent.Parameters)
		assert.Equal(t, "access=read only;date format=iso;libraries=A,B;naming=system;time format=jis", sent.Properties)
	})

	t.Run("refuses bad arguments before sending", func(t *testing.T) {
		before := len(sim.Statements())
		assert.Equal(t, "Error executing 'orders': the argument customers is required", server.Fail(t, "orders", nil))
		assert.Contains(t, server.Fail(t, "orders", args{"customers": []any{}, "id": -1}), "at least 0")
		assert.Contains(t, server.Fail(t, "orders", args{"customer": []any{}}), "nearest: customers")
		assert.Len(t, sim.Statements(), before)
	})

	t.Run("markdown", func(t *testing.T) {
		text := server.Call(t, "report", nil).Text
		assert.Contains(t, text, "## report\n")
		assert.Contains(t, text, `
|      ID (BIGINT) |                   ID_2 (DECIMAL) | NOTE (VARCHAR)        |
| ---------------: | -------------------------------: | --------------------- |
| 9007199254740993 | 123456789012345678901.0123456780 | it's <a\|b> [!] Grüße |
|                1 |                            0E-10 | -                     |
`)
	})

	t.Run("truncated exactly when rows were cut", func(t *testing.T) {
		for _, c := range []struct {
			tool       string
			rows, want int
		}{{"five", 0, 0}, {"five", 5, 5}, {"five", 6, 5}, {"all", 2000, 2000}, {"all", 30000, 30000}, {"all", 30001, 30000}} {
			sim.On("FROM NUMBERS", numbered(c.rows))
			got := try(t, server.Client, c.tool, nil)
			require.Len(t, got.Data, c.want)
			assert.Equal(t, c.want, got.Metadata.RowCount)
			assert.Equal(t, c.rows > c.want, got.Metadata.Truncated, c)
			assert.True(t, got.Metadata.Complete)
			if c.want > 0 {
				assert.Equal(t, fmt.Sprint(c.want-1), string(got.Data[c.want-1]["N"]))
			}
		}
		assert.Eventually(t, func() bool { return sim.OpenQueries() == 0 }, 10*time.Second, time.Millisecond)
	})

	t.Run("SQL errors have fields", func(t *testing.T) {
		sim.On("FROM NUMBERS", mapepire.Failure("42704", -204, "[SQL0204] NUMBERS in APP type *FILE not found."))
		got := try(t, server.Client, "five", nil)
		assert.Equal(t, "42704", got.SQLState)
		assert.Equal(t, -204, got.SQLCode)
		assert.Contains(t, got.Error, "SQL0204")
	})

	t.Run("a result that breaks off says so", func(t *testing.T) {
		table := numbered(2500)
		table.StallAtPage = 3
		sim.On("FROM NUMBERS", table)
		got := try(t, server.Client, "all", nil)
		assert.Len(t, got.Data, 2000)
		assert.False(t, got.Metadata.Complete)
		assert.Contains(t, got.Metadata.Notices[0], "INCOMPLETE: the result broke off after 2000 rows: timed out after 2s")
		eventually(t, func() bool { return last(t, sim).SQL == "CALL QSYS2.CANCEL_SQL(?)" })
	})

	t.Run("a write has its own connection and is never retried", func(t *testing.T) {
		sim.On("DELETE", mapepire.Result{UpdateCount: 3})
		assert.Equal(t, 3, *try(t, server.Client, "purge", args{"id": 9}).Metadata.AffectedRows)
		assert.NotContains(t, last(t, sim).Properties, "access=")

		sim.On("DELETE", mapepire.Result{DropAtPage: 1})
		before := len(sim.Statements())
		assert.Contains(t, server.Fail(t, "purge", args{"id": 9}), "may or may not have taken effect")
		assert.Len(t, sim.Statements(), before+1)
	})
}

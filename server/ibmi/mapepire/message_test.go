package mapepire

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sampleReply = `{"id":"2","metadata":{"columns":[{"name":"ID"},{"name":"ID"},{"name":"ID_2"},{"name":"a\"b"}]},` +
	`"data":[[9007199254740993,0E-10,"\u0027 \\u0027 \u2028",{"blob_url":"/blob/1","size":5}]],"is_done":true,"success":true}` + "\n\n"

func TestRowsKeepTheirBytesAndColumns(t *testing.T) {
	received, err := parseReply([]byte(sampleReply))
	require.NoError(t, err)
	result := Result{Columns: distinct(received.Metadata.Columns), Rows: received.Data}
	assert.Equal(t, `[{"ID":9007199254740993,"ID_3":0E-10,"ID_2":"' \\u0027 \u2028","a\"b":{"blob_url":"/blob/1","size":5}}]`, string(result.AppendObjects(nil, 0)))
}

func TestAReplyWithoutSuccessIsAFailure(t *testing.T) {
	received, err := parseReply([]byte(`{"id":"2","sql_state":null,"execution_time":9}`))
	require.NoError(t, err)
	assert.ErrorContains(t, received.failure(), "out of memory")
}

func TestWhichFailedSignOnsCount(t *testing.T) {
	for message, counts := range map[string]bool{
		"The application server rejected the connection. (Password is incorrect.:OPS)":          true,
		"Der Anwendungsserver hat die Verbindung zurückgewiesen.":                               true,
		"No suitable driver found for jdbc:as400://h;user=OPS;password=s3 cret":                 true,
		"The application requester cannot establish the connection. (Connection refused)":       false,
		"Connection refused by security rule":                                                   false,
		"Communication link failure. (Connection was dropped unexpectedly.) password=s3 cret;a": false,
	} {
		err := connectError(&Error{Message: message}, "s3 cret")
		assert.Equal(t, counts, errors.As(err, new(*Rejection)), message)
		assert.NotContains(t, err.Error(), "cret")
	}
}

// Answers are sent unchecked, so whatever is accepted from the daemon must give valid JSON on one line.
func FuzzReply(f *testing.F) {
	f.Add([]byte(sampleReply))
	f.Add([]byte("{\"metadata\":{\"columns\":[{\"name\":\"\xff\"}]},\"data\":[[ {\n\"a\": [1,\n2]} ],[null]]}"))
	f.Fuzz(func(t *testing.T, message []byte) {
		received, err := parseReply(slices.Clone(message))
		if err != nil || slices.ContainsFunc(received.Data, func(row Row) bool { return len(row) != len(received.Metadata.Columns) }) {
			return
		}
		objects := (&Result{Columns: distinct(received.Metadata.Columns), Rows: received.Data}).AppendObjects(nil, 0)
		require.True(t, json.Valid(objects) && utf8.Valid(objects), "%q", objects)
		require.NotContains(t, string(objects), "\n")
	})
}

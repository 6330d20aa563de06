package mapepire

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
)

type step struct{ Dir, Text string }

// recorded is what matters of a message in either direction. Cells keep their exact text.
type recorded struct {
	ID             json.RawMessage
	SQL            string
	Terse          bool
	Success        bool
	Error          string
	State          string `json:"sql_state"`
	Code           int    `json:"sql_rc"`
	HasResults     bool   `json:"has_results"`
	UpdateCount    int    `json:"update_count"`
	ParameterCount int    `json:"parameter_count"`
	IsDone         bool   `json:"is_done"`
	Data           []json.RawMessage
	Metadata       struct{ Columns []Column }
}

func start(t *testing.T) *Server {
	t.Helper()
	server, err := Start(Options{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return server
}

func (s *Server) address() string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }

// TestTranscripts sends what was sent to a real daemon, and expects what that answered.
func TestTranscripts(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(harness.Shared(t, "mapepire-transcripts"), "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			content, err := os.ReadFile(file)
			require.NoError(t, err)
			var steps []step
			require.NoError(t, json.Unmarshal(content, &steps))
			r := &replay{T: t, server: start(t), password: Password}
			scriptDatabase(r.server, steps)
			for _, step := range steps {
				r.play(step)
			}
			assert.Positive(t, r.checks)
		})
	}
}

// scriptDatabase stands in for the database behind the recording. Only its values and its SQL
// errors are taken from the transcript; envelopes, paging and the daemon's errors are the simulator's.
func scriptDatabase(server *Server, steps []step) {
	results, statements := map[string][]Result{}, map[string]string{}
	for _, step := range steps {
		var m recorded
		switch _ = json.Unmarshal([]byte(step.Text), &m); {
		case step.Dir == "send":
			statements[string(m.ID)] = m.SQL
		case step.Dir == "recv" && m.State != "":
			results[statements[string(m.ID)]] = append(results[statements[string(m.ID)]], Failure(m.State, m.Code, m.Error))
		case step.Dir == "recv" && m.Success:
			sql, result := statements[string(m.ID)], Result{Columns: m.Metadata.Columns, UpdateCount: m.UpdateCount}
			for _, row := range m.Data {
				result.Rows = append(result.Rows, cells(row, result.Columns))
			}
			if results[sql] = append(results[sql], result); strings.Contains(sql, " A.ID, B.ID") && len(results[sql]) == 2 {
				results[sql][0] = result // Only the terse reply has the columns that share a name.
			}
		}
	}
	server.OnFunc("", func(s Statement) Result {
		var next Result
		server.locked(func() { next, results[s.SQL] = results[s.SQL][0], results[s.SQL][1:] })
		if strings.Contains(s.SQL, "SLEEP_MS") {
			next.Delay = 300 * time.Millisecond
		}
		return next
	})
	server.OnFunc("FROM T ORDER BY ID", func(Statement) Result {
		return Table("ID INTEGER, NAME CHARACTER VARYING", []any{1, "one"}, []any{2, "two"}, []any{3, "three"}, []any{4, "four"}, []any{5, "five"})
	})
	server.OnFunc("FROM T WHERE ID > ?", func(s Statement) Result {
		after, _ := strconv.Atoi(s.Parameters[0])
		return numbers(after+1, 5, "")
	})
	server.OnFunc("VALUES (CAST(? AS", func(s Statement) Result {
		result := Table("C1 CHARACTER VARYING")
		for _, parameter := range s.Parameters {
			result.Rows = append(result.Rows, []any{parameter})
		}
		return result
	})
	server.OnFunc("SYSTEM_RANGE", func(s Statement) Result {
		last, _ := strconv.Atoi(regexp.MustCompile(`\(1,(\d+)\)`).FindStringSubmatch(s.SQL)[1])
		return numbers(1, last, strings.Repeat("abcdefghij", 110))
	})
	server.On("'NaN'", Result{Crash: true})
}

func numbers(first, last int, padding string) Result {
	result := Table("ID INTEGER")
	for n := first; n <= last; n++ {
		result.Rows = append(result.Rows, []any{n})
		if padding != "" {
			result.Rows[n-first][0] = fmt.Sprint(n, padding)
		}
	}
	return result
}

func cells(row json.RawMessage, columns []Column) (values []any) {
	var terse []json.RawMessage
	var object map[string]json.RawMessage
	_, _ = json.Unmarshal(row, &terse), json.Unmarshal(row, &object)
	for i, column := range columns {
		if terse != nil {
			values = append(values, terse[i])
		} else {
			values = append(values, object[column.Name])
		}
	}
	return values
}

type replay struct {
	*testing.T
	server   *Server
	password string
	compress bool
	ws       *websocket.Conn
	status   int
	// early holds the replies that overtook the one expected.
	early  map[string][]byte
	checks int
}

func (r *replay) socket() *websocket.Conn {
	if r.ws == nil {
		dialer := websocket.Dialer{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, EnableCompression: r.compress}
		basic := base64.StdEncoding.EncodeToString([]byte(User + ":" + r.password))
		ws, response, err := dialer.Dial("wss://"+r.server.address()+"/db/", http.Header{"Authorization": {"Basic " + basic}})
		require.NoError(r, err)
		require.NoError(r, response.Body.Close())
		require.Equal(r, r.compress, response.Header.Get("Sec-WebSocket-Extensions") != "")
		require.NoError(r, ws.SetReadDeadline(time.Now().Add(time.Minute)))
		r.Cleanup(func() { _ = ws.Close() })
		r.ws, r.early = ws, map[string][]byte{}
	}
	return r.ws
}

func (r *replay) play(s step) {
	switch s.Dir {
	case "send":
		require.NoError(r, r.socket().WriteMessage(websocket.TextMessage, []byte(s.Text)))
	case "recv":
		r.expect(s.Text)
	default:
		r.note(s.Text)
	}
}

func (r *replay) receive() ([]byte, recorded) {
	_, message, err := r.socket().ReadMessage()
	require.NoError(r, err)
	require.True(r, bytes.HasSuffix(message, []byte("}\n\n")))
	var m recorded
	require.NoError(r, json.Unmarshal(message, &m))
	r.checks++
	return message, m
}

// Java's and H2's own words are not the protocol's.
var foreignWords = regexp.MustCompile(`NullPointerException|Not a JSON Array|org\.h2\.|-214\]`)

func (r *replay) expect(text string) {
	var want, got recorded
	require.NoError(r, json.Unmarshal([]byte(text), &want))
	for r.early[string(want.ID)] == nil {
		message, m := r.receive()
		r.early[string(m.ID)] = message
		// The daemon does not promise the order of two queries, but a ping does overtake one.
		require.False(r, string(want.ID) == `"fast-ping"` && string(m.ID) != string(want.ID))
	}
	message := r.early[string(want.ID)]
	delete(r.early, string(want.ID))
	require.NoError(r, json.Unmarshal(message, &got))
	if !want.Success { // A failure may carry parts of what a success would.
		want.Metadata, want.ParameterCount = got.Metadata, got.ParameterCount
	}
	if foreignWords.MatchString(want.Error) && got.Error != "" && (want.State == "") == (got.State == "") {
		want.Error, want.State, want.Code = got.Error, got.State, got.Code
	}
	if want.Data == nil && want.Success { // Nor does the simulator know columns before a statement runs.
		want.Metadata = got.Metadata
	}
	assert.Equal(r, want, got, "%s", message)
	var wantKeys, gotKeys map[string]json.RawMessage
	_, _ = json.Unmarshal([]byte(text), &wantKeys), json.Unmarshal(message, &gotKeys)
	for _, key := range []string{"job", "data", "is_done", "has_results", "update_count", "output_parms", "batch_added", "alive", "db_alive", "version", "sql_state", "unparseable", "incomplete"} {
		assert.Equal(r, wantKeys[key] != nil, gotKeys[key] != nil, "%s in %s", key, message)
	}
}

var (
	httpStatus  = regexp.MustCompile(`^HTTP response:\s*HTTP/1.1 (\d+)`)
	rowsLeftOut = regexp.MustCompile(`^reply left out:.*?(\d+)(?: of \d+)? rows[;,] is_done (\w+)`)
	padded      = regexp.MustCompile(`padded with an extra field to (\d+) bytes`)
	closeFrame  = regexp.MustCompile(`^server sent a close frame: code (\d+)`)
)

// note acts on the notes that record something done or seen.
func (r *replay) note(text string) {
	number := func(pattern *regexp.Regexp) int {
		n, _ := strconv.Atoi(pattern.FindStringSubmatch(text)[1])
		return n
	}
	switch {
	case strings.HasPrefix(text, "HTTP request:"):
		r.upgrade(strings.TrimSpace(strings.TrimPrefix(text, "HTTP request:")))
	case httpStatus.MatchString(text):
		assert.Equal(r, number(httpStatus), r.status)
		r.checks++
	case rowsLeftOut.MatchString(text):
		_, got := r.receive()
		assert.Len(r, got.Data, number(rowsLeftOut))
		assert.Equal(r, rowsLeftOut.FindStringSubmatch(text)[2], fmt.Sprint(got.IsDone))
	case padded.MatchString(text):
		const opening, closing = `{"id":"pad","type":"ping","pad":"`, `"}`
		request := opening + strings.Repeat("x", number(padded)-len(opening)-len(closing)) + closing
		_ = r.socket().WriteMessage(websocket.TextMessage, []byte(request)) // The last is cut off as it is written.
	case strings.HasPrefix(text, "sent a ping request in a binary frame"):
		require.NoError(r, r.socket().WriteMessage(websocket.BinaryMessage, []byte(`{"id":"binary","type":"ping"}`)))
	case strings.HasPrefix(text, "sent a WebSocket ping"):
		r.socket().SetPongHandler(func(payload string) error { return fmt.Errorf("pong %s", payload) })
		require.NoError(r, r.socket().WriteMessage(websocket.PingMessage, []byte("hi")))
		_, _, err := r.socket().ReadMessage()
		assert.EqualError(r, err, "pong hi")
	case strings.HasPrefix(text, "closing handshake started"):
		require.NoError(r, r.socket().WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")))
	case closeFrame.MatchString(text):
		_, _, err := r.socket().ReadMessage()
		assert.True(r, websocket.IsCloseError(err, number(closeFrame)), err)
	case text == "the TCP connection ended":
		_, err := r.socket().NetConn().Read(make([]byte, 1))
		assert.Error(r, err)
		assert.NotErrorIs(r, err, os.ErrDeadlineExceeded)
	case text == "the server process has exited":
		_, err := net.Dial("tcp", r.server.address())
		assert.Error(r, err)
	}
}

// upgrade sends a recorded HTTP request as it is. The messages after it go over a socket like that one.
func (r *replay) upgrade(request string) {
	conn, err := tls.Dial("tcp", r.server.address(), &tls.Config{InsecureSkipVerify: true})
	require.NoError(r, err)
	defer conn.Close()
	_, err = io.WriteString(conn, request+"\r\n\r\n")
	require.NoError(r, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(r, err)
	require.NoError(r, response.Body.Close())
	parsed, err := http.ReadRequest(bufio.NewReader(strings.NewReader(request + "\r\n\r\n")))
	require.NoError(r, err)
	_, r.password, _ = parsed.BasicAuth()
	r.status, r.compress, r.ws = response.StatusCode, strings.Contains(request, "permessage-deflate"), nil
}

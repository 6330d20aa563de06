package mapepire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	version         = "2.3.3"
	maxRequestBytes = 50 << 20
	maxSignOns      = 3
)

// session is one socket.
type session struct {
	server         *Server
	ws             *websocket.Conn
	user, password string
	// closed ends the statements that are still running.
	closed chan struct{}
	// running and writing each admit one goroutine.
	running, writing sync.Mutex

	// The server's lock guards these.
	job, properties         string
	jobEnded                bool
	handles                 int
	queries                 map[string]*query
	unparseable, incomplete int
}

type request struct {
	ID         json.RawMessage
	Type       string
	Technique  string
	Props      string
	SQL        *string
	Parameters json.RawMessage
	Rows       *int
	Terse      bool
	ContID     *string `json:"cont_id"`
}

func (r request) id() string { return strings.Trim(string(r.ID), `"`) }

func (s *Server) serve(ws *websocket.Conn, user, password string) {
	c := &session{server: s, ws: ws, user: user, password: password, closed: make(chan struct{}), queries: map[string]*query{}}
	s.locked(func() { s.sessions[c] = true })
	defer s.locked(func() { delete(s.sessions, c) })
	defer close(c.closed)
	defer ws.Close()
	ws.SetReadLimit(maxRequestBytes)
	pong := ws.PingHandler()
	ws.SetPingHandler(func(payload string) error {
		s.awaitResume()
		return pong(payload)
	})
	for {
		kind, message, err := ws.ReadMessage()
		if err != nil {
			return
		}
		if kind == websocket.TextMessage && !c.receive(message) {
			_ = ws.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseInternalServerErr, ""), time.Now().Add(time.Second))
			return
		}
	}
}

// The daemon's parser also takes names and values without quotes.
var bareWord = regexp.MustCompile(`([{,:])([a-z]+)\b`)

// receive returns false for a request that makes the daemon's socket handler throw.
func (c *session) receive(message []byte) bool {
	var r request
	err := json.Unmarshal(message, &r)
	if err != nil && !bytes.Contains(message, []byte(`"`)) {
		err = json.Unmarshal(bareWord.ReplaceAll(message, []byte(`$1"$2"`)), &r)
	}
	switch {
	case err != nil:
		c.unparseable++
		c.fail(fmt.Sprint("unparseable_", c.unparseable), `"unparseable":`+gson(string(message))+",", fmt.Sprintf("Non-parseable request: '%s'", message))
	case r.ID == nil || r.Type == "":
		c.incomplete++
		c.fail(fmt.Sprint("incomplete_", c.incomplete), `"incomplete":`+gson(string(message))+",",
			fmt.Sprintf("Request is missing required fields (most likely 'id' or 'type'): '%s'", message))
	case string(r.ID) == "null", r.ContID == nil && (r.Type == "sqlmore" || r.Type == "sqlclose" || r.Type == "execute"):
		return false
	case r.Type == "connect":
		c.connect(r)
	default:
		go c.handle(r) // Replies can therefore overtake each other.
	}
	return true
}

func (c *session) handle(r request) {
	var job string
	c.server.locked(func() { job = c.job })
	switch r.Type {
	case "getversion":
		c.succeed(r.id(), `"build_date":"2025-08-06 18:42:07 (GMT)","version":"`+version+`",`)
	case "exit":
		c.server.locked(func() { c.job = "" })
		c.succeed(r.id(), "")
	case "ping":
		if job == "" {
			c.failSQL(r.id(), `"alive":true,`, errNotConnected)
		} else {
			c.succeed(r.id(), `"alive":true,"db_alive":true,`)
		}
	case "getdbjob":
		if job == "" {
			c.failSQL(r.id(), "", errNotConnected)
		} else {
			c.succeed(r.id(), `"job":`+gson(job)+",")
		}
	case "sql", "prepare_sql", "prepare_sql_execute":
		c.start(r)
	case "execute", "sqlmore", "sqlclose":
		c.continueQuery(r)
	default:
		c.fail(r.id(), "", "Unknown request type: "+r.Type)
	}
}

var errNotConnected = &SQLError{Message: "Not connected"}

func (c *session) connect(r request) {
	if r.Technique != "" && r.Technique != "tcp" && r.Technique != "cli" {
		c.fail(r.id(), "", "Invalid connection technique specified")
		return
	}
	const rejected = "java.sql.SQLNonTransientConnectionException: The application server rejected the connection. "
	s := c.server
	var refusal, job string
	s.locked(func() {
		password, _, _ := strings.Cut(c.password, ";") // It is pasted into a JDBC URL.
		switch {
		case s.signOnError != "":
			refusal = s.signOnError
		case !strings.EqualFold(c.user, s.options.User):
			refusal = rejected + "(User ID is not known.:" + c.user + ")"
		case s.failures >= maxSignOns:
			refusal = rejected + "(User ID is disabled.:" + c.user + ")"
		case password != s.options.Password:
			s.failures++
			refusal = rejected + "(Password is incorrect.:" + c.user + ")"
		default:
			s.failures, job = 0, fmt.Sprintf("%d/QUSER/QZDASOINIT", 100001+len(s.signOns))
			c.job, c.properties, c.jobEnded, c.handles = job, r.Props, false, 0
		}
		s.signOns = append(s.signOns, SignOn{User: c.user, Password: c.password, Properties: r.Props, Accepted: refusal == ""})
	})
	time.Sleep(s.options.SignOnDelay)
	switch refusal {
	case "":
		c.succeed(r.id(), `"job":`+gson(job)+",")
	case HangUp:
		_ = c.ws.Close()
	default:
		c.failSQL(r.id(), "", &SQLError{Message: refusal})
	}
}

// The reply methods take further fields as JSON text, each ending in a comma.

func (c *session) succeed(id, fields string) { c.write(envelope(id, fields+`"success":true,`)) }

func (c *session) fail(id, fields, message string) {
	c.write(envelope(id, fields+`"error":`+gson(message)+`,"success":false,`))
}

func (c *session) failSQL(id, fields string, failure *SQLError) {
	state := "null"
	if failure.State != "" {
		state = gson(failure.State)
	}
	c.write(envelope(id, fmt.Sprintf(`%s"error":%s,"success":false,"sql_state":%s,"sql_rc":%d,`, fields, gson(failure.Message), state, failure.Code)))
}

const replyEnd = `"execution_time":0}` + "\n\n"

func envelope(id, fields string) []byte { return []byte(`{"id":` + gson(id) + "," + fields + replyEnd) }

func (c *session) write(message []byte) {
	c.server.awaitResume()
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.ws.WriteMessage(websocket.TextMessage, message) // The reader sees a broken socket too.
}

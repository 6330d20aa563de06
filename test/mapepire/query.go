package mapepire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

// query is what the daemon keeps of a statement until sqlclose.
type query struct {
	sql    string
	terse  bool
	result *Result
	// next is the first row not yet sent.
	next, pages int
	// holdsHandle is true for a plain statement that has not been read to its end.
	holdsHandle bool
}

var (
	literalsAndComments = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/`)
	firstKeyword        = regexp.MustCompile(`^[\s(]*(\w+)`)
)

// syntax caches what the driver reads from a statement.
var syntax sync.Map

type statementSyntax struct {
	verb    string
	markers int
}

func syntaxOf(sql string) statementSyntax {
	if known, ok := syntax.Load(sql); ok {
		return known.(statementSyntax)
	}
	bare := literalsAndComments.ReplaceAllString(sql, " ")
	read := statementSyntax{markers: strings.Count(bare, "?")}
	if match := firstKeyword.FindStringSubmatch(bare); match != nil {
		read.verb = strings.ToUpper(match[1])
	}
	syntax.Store(sql, read)
	return read
}

func (c *session) start(r request) {
	q := &query{terse: r.Terse}
	c.server.locked(func() { c.queries[r.id()] = q })
	if r.SQL == nil {
		c.fail(r.id(), "", "Internal Error: NullPointerException")
		return
	}
	q.sql = *r.SQL
	if r.Type == "prepare_sql" {
		c.succeed(r.id(), fmt.Sprintf(`"parameter_count":%d,"metadata":{"parameters":[]},`, syntaxOf(q.sql).markers))
		return
	}
	c.run(r, q)
}

func (c *session) continueQuery(r request) {
	var q *query
	c.server.locked(func() {
		if q = c.queries[*r.ContID]; r.Type == "sqlclose" {
			delete(c.queries, *r.ContID) // The statement's handle is not freed.
		}
	})
	switch {
	case q == nil:
		c.fail(r.id(), "", "Bad request: invalid correlation ID")
	case r.Type == "sqlclose":
		time.Sleep(c.server.options.CloseDelay)
		c.succeed(r.id(), "")
	case r.Type == "execute":
		c.run(r, &query{sql: q.sql, terse: r.Terse}) // Its cursor is kept under no id.
	default:
		c.running.Lock()
		defer c.running.Unlock()
		if q.result == nil || len(q.result.Columns) == 0 {
			c.failSQL(r.id(), "", &SQLError{Message: "Result set was null"})
		} else {
			c.sendPage(r, q, "")
		}
	}
}

func (c *session) run(r request, q *query) {
	c.running.Lock()
	defer c.running.Unlock()
	prepared, fields := r.Type != "sql", ""
	statement := Statement{SQL: q.sql}
	if prepared {
		var (
			batch int
			err   error
		)
		if statement.Parameters, batch, err = bind(r.Parameters); err != nil {
			c.fail(r.id(), "", err.Error())
			return
		}
		if fields = `"output_parms":[],`; r.Type != "execute" {
			fields += fmt.Sprintf(`"parameter_count":%d,`, syntaxOf(q.sql).markers)
		}
		if batch > 0 {
			fields += fmt.Sprintf(`"batch_added":%d,`, batch)
		}
	}
	if failure := c.admit(&statement); failure != nil {
		c.failSQL(r.id(), "", failure)
		return
	}
	result := c.server.answer(statement)
	if result.Delay > 0 {
		select {
		case <-time.After(result.Delay):
		case <-c.closed:
		}
	}
	q.result, q.holdsHandle = result, !prepared
	switch {
	case result.Crash:
		c.server.Close()
	case result.Error != nil:
		c.failSQL(r.id(), "", result.Error)
	case len(result.Columns) > 0:
		c.sendPage(r, q, fmt.Sprintf(`%s"has_results":true,"update_count":-1,"metadata":{"column_count":%d,"job":%q,"columns":%s},`,
			fields, len(result.Columns), statement.Job, result.columns))
	case result.DropAtPage > 0:
		_ = c.ws.Close()
	case prepared:
		c.succeed(r.id(), fmt.Sprintf(`%s"metadata":{"parameters":[]},"data":[],"has_results":false,"update_count":%d,"is_done":true,`, fields, result.UpdateCount))
	default:
		c.release(q)
		c.succeed(r.id(), fmt.Sprintf(`"has_results":false,"update_count":%d,`, result.UpdateCount))
	}
}

// bind turns each value into text. Of a batch, it gives the last set and their number.
func bind(raw json.RawMessage) (parameters []string, batch int, err error) {
	var values []json.RawMessage
	if json.Unmarshal(raw, &values) != nil || values == nil {
		return nil, 0, errors.New("Internal Error: NullPointerException") //nolint:staticcheck // The daemon's words.
	}
	if len(values) > 0 && values[0][0] == '[' {
		parameters, _, err = bind(values[len(values)-1])
		return parameters, len(values), err
	}
	for _, value := range values {
		text := string(value)
		switch value[0] {
		case '{', '[':
			return nil, 0, errors.New("JsonObject")
		case 'n':
			text = "<null>"
		case '"':
			err = errors.Join(err, json.Unmarshal(value, &text))
		}
		parameters = append(parameters, text)
	}
	return parameters, 0, err
}

// admit records a statement, and makes the checks that the driver makes before Db2 sees it.
func (c *session) admit(statement *Statement) (failure *SQLError) {
	read := syntaxOf(statement.SQL)
	c.server.locked(func() {
		statement.Job, statement.Properties = c.job, c.properties
		if !c.server.options.Forget {
			c.server.statements = append(c.server.statements, *statement)
		}
		queries := read.verb == "SELECT" || read.verb == "WITH" || read.verb == "VALUES"
		switch c.handles++; {
		case c.job == "":
			failure = errNotConnected
		case c.jobEnded:
			failure = &SQLError{Message: "Communication link failure. (Connection was dropped unexpectedly.)", State: "08S01", Code: -99999}
		case c.handles > c.server.options.MaxHandles:
			failure = &SQLError{Message: "Limit on number of statements exceeded.", State: "HY014", Code: -99999}
		case !queries && strings.Contains(c.properties, "access=read only"),
			!queries && read.verb != "CALL" && strings.Contains(c.properties, "access=read call"):
			failure = &SQLError{Message: "Connection authorization failure occurred.", State: "42505", Code: -99999}
		case read.markers != len(statement.Parameters):
			failure = &SQLError{Message: "The number of parameter values set or registered does not match the number of parameters.", State: "07001", Code: -99999}
		}
	})
	return failure
}

func (c *session) release(q *query) {
	if q.holdsHandle {
		q.holdsHandle = false
		c.server.locked(func() { c.handles-- })
	}
}

var pageBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (c *session) sendPage(r request, q *query, fields string) {
	rows, wanted := q.result.objects, 1000
	if q.terse {
		rows = q.result.terse
	}
	if r.Rows != nil {
		wanted = *r.Rows
	}
	// The daemon learns of the end only by reading past it.
	done := q.next+wanted > len(rows)
	rows = rows[q.next:min(q.next+wanted, len(rows))]
	q.next, q.pages = q.next+len(rows), q.pages+1
	if done {
		c.release(q)
	}
	page := pageBuffers.Get().(*bytes.Buffer)
	defer pageBuffers.Put(page)
	page.Reset()
	fmt.Fprintf(page, `{"id":%q,%s"data":[`, r.id(), fields)
	for i, row := range rows {
		if i > 0 {
			page.WriteByte(',')
		}
		page.Write(row)
	}
	fmt.Fprintf(page, `],"is_done":%t,"success":true,%s`, done, replyEnd)
	switch q.pages {
	case q.result.StallAtPage:
	case q.result.DropAtPage:
		c.writing.Lock()
		defer c.writing.Unlock()
		// A text frame that promises 65,535 bytes and breaks off.
		_, _ = c.ws.NetConn().Write(append([]byte{0x81, 126, 0xff, 0xff}, page.Bytes()[:min(page.Len()/2, 60000)]...))
		_ = c.ws.Close()
	default:
		c.write(page.Bytes())
	}
}

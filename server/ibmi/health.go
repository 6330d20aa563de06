package ibmi

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
)

// Health is the state of a system now. A part that could not be read is named in
// Failed and in the notices, and its fields are left empty.
type Health struct {
	answer.Coverage
	Source  string   `json:"source"`
	Clock   *Clock   `json:"clock,omitempty"`
	CPU     *CPU     `json:"cpu,omitempty"`
	Storage *Storage `json:"storage,omitempty"`
	// WaitingJobs wait for a lock or for the reply to a message.
	WaitingJobs []WaitingJob `json:"waiting_jobs"`
	// Locks are those that jobs wait for, most waited for first.
	Locks []Lock `json:"locks"`
	// Messages are the last day's severe ones in QSYSOPR, newest first.
	Messages []Message `json:"messages"`
	Failed   []Part    `json:"failed"`
}

// Part names a piece of Health that can fail on its own.
type Part string

// The parts of Health.
const (
	PartClock     Part = "clock"
	PartCPU       Part = "cpu"
	PartStorage   Part = "storage"
	PartJobs      Part = "waiting_jobs"
	PartInquiries Part = "inquiries"
	PartLocks     Part = "locks"
	PartMessages  Part = "messages"
)

// CPU is a sample of the partition's processors.
type CPU struct {
	// UsedPercent can pass 100 in an uncapped partition.
	UsedPercent float64 `json:"used_percent"`
}

// Storage is the system's disk pool and job table. The system stops when either is full.
type Storage struct {
	UsedPercent float64 `json:"used_percent"`
	TotalMB     int64   `json:"total_mb"`
	TemporaryMB int64   `json:"temporary_mb"`
	Jobs        int64   `json:"jobs"`
	MaxJobs     int64   `json:"max_jobs"`
}

// The statuses of a WaitingJob.
const (
	MessageWait = "MSGW"
	LockWait    = "LCKW"
)

// WaitingJob is a job that cannot go on by itself.
type WaitingJob struct {
	// Job is number/user/name.
	Job       string `json:"job"`
	Status    string `json:"status"`
	Subsystem string `json:"subsystem"`
	// User is whom it works for, which in a server job such as QZDASOINIT is the client's profile.
	User     string `json:"user"`
	Function string `json:"function,omitempty"`
	// Inquiry is the job's latest question in QSYSOPR. A job in MSGW without one may only be watching a queue.
	Inquiry *Message `json:"inquiry,omitempty"`
}

const (
	maxReadRows    = 5000
	maxWaitingJobs = 40
	maxMessages    = 20

	// The CPU columns of SYSTEM_STATUS_INFO measure from the job's previous call, so they start at zero.
	cpuSQL     = `SELECT AVERAGE_CPU_UTILIZATION FROM TABLE(QSYS2.SYSTEM_ACTIVITY_INFO()) A`
	storageSQL = `SELECT SYSTEM_ASP_USED, SYSTEM_ASP_STORAGE, CURRENT_TEMPORARY_STORAGE, TOTAL_JOBS_IN_SYSTEM, MAXIMUM_JOBS_IN_SYSTEM
FROM QSYS2.SYSTEM_STATUS_INFO_BASIC`
	jobsSQL = `SELECT JOB_NAME, JOB_STATUS, SUBSYSTEM, AUTHORIZATION_NAME, "FUNCTION"
FROM TABLE(QSYS2.ACTIVE_JOB_INFO()) J WHERE JOB_STATUS IN ('MSGW', 'LCKW') ORDER BY JOB_STATUS, JOB_NAME`
	operatorSQL = `SELECT ` + messageColumns + ` FROM QSYS2.MESSAGE_QUEUE_INFO
WHERE MESSAGE_QUEUE_LIBRARY = 'QSYS' AND MESSAGE_QUEUE_NAME = 'QSYSOPR' AND `
	severeSQL = operatorSQL + `SEVERITY >= 40 AND MESSAGE_TYPE <> 'REPLY' AND MESSAGE_TIMESTAMP >= CURRENT TIMESTAMP - 24 HOURS
ORDER BY MESSAGE_TIMESTAMP DESC`
	inquiriesSQL = operatorSQL + `MESSAGE_TYPE = 'INQUIRY' ORDER BY MESSAGE_TIMESTAMP DESC`
)

// checkup is one reading of Health. Each part writes only its own fields.
type checkup struct {
	*System
	health Health
	clock  func() (*Clock, error)

	mu       sync.Mutex
	failures map[Part]error
}

// Health reads the parts side by side. It fails only when the system is out of reach, with a reach.Error.
func (s *System) Health(ctx context.Context) (Health, error) {
	c := &checkup{System: s, failures: map[Part]error{}, clock: sync.OnceValues(func() (*Clock, error) { return s.Clock(ctx) })}
	c.health = Health{Coverage: answer.Whole(), Source: s.config.Name, WaitingJobs: []WaitingJob{}, Locks: []Lock{}, Messages: []Message{}, Failed: []Part{}}
	var group sync.WaitGroup
	for part, read := range map[Part]func(context.Context) error{
		PartClock: c.readClock, PartCPU: c.readCPU, PartStorage: c.readStorage, PartJobs: c.readJobs, PartMessages: c.readMessages,
	} {
		group.Go(func() { c.fail(part, read(ctx)) })
	}
	group.Wait()

	reached := false
	for _, part := range []Part{PartClock, PartCPU, PartStorage, PartJobs, PartMessages} {
		reached = reached || c.failures[part] == nil || answered(c.failures[part])
	}
	if !reached {
		return Health{}, c.failures[PartClock]
	}
	for _, part := range []Part{PartClock, PartCPU, PartStorage, PartJobs, PartInquiries, PartLocks, PartMessages} {
		if err := c.failures[part]; err != nil {
			c.health.Failed = append(c.health.Failed, part)
			c.health.Missed("%s: %s could not be read: %v", s.config.Name, part, err)
		}
	}
	return c.health, nil
}

func (c *checkup) fail(part Part, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failures[part] = err
}

func (c *checkup) cut(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.health.Cut(c.config.Name+": "+format, args...)
}

func (c *checkup) readClock(context.Context) (err error) {
	c.health.Clock, err = c.clock()
	return err
}

// messageZone is nil when it is unknown, which the clock's own failure reports.
func (c *checkup) messageZone() *time.Location {
	zone, _ := c.zone(c.clock)
	return zone
}

func (c *checkup) readCPU(ctx context.Context) error {
	row, err := selectOne[struct {
		Used *float64 `json:"AVERAGE_CPU_UTILIZATION"`
	}](ctx, c.System, cpuSQL)
	if err != nil {
		return err
	}
	if row.Used == nil {
		return errors.New("the system gave no figure; the profile may lack *JOBCTL")
	}
	c.health.CPU = &CPU{UsedPercent: *row.Used}
	return nil
}

func (c *checkup) readStorage(ctx context.Context) error {
	row, err := selectOne[struct {
		Used      *float64 `json:"SYSTEM_ASP_USED"`
		Total     int64    `json:"SYSTEM_ASP_STORAGE"`
		Temporary int64    `json:"CURRENT_TEMPORARY_STORAGE"`
		Jobs      int64    `json:"TOTAL_JOBS_IN_SYSTEM"`
		MaxJobs   int64    `json:"MAXIMUM_JOBS_IN_SYSTEM"`
	}](ctx, c.System, storageSQL)
	if err != nil {
		return err
	}
	if row.Used == nil {
		return errors.New("the system gave no figure")
	}
	c.health.Storage = &Storage{UsedPercent: *row.Used, TotalMB: row.Total, TemporaryMB: row.Temporary, Jobs: row.Jobs, MaxJobs: row.MaxJobs}
	return nil
}

func (c *checkup) readMessages(ctx context.Context) error {
	rows, more, err := selectRows[messageRow](ctx, c.System, maxMessages, severeSQL)
	for _, row := range rows {
		c.health.Messages = append(c.health.Messages, row.message(c.messageZone()))
	}
	if more {
		c.cut("only the latest %d severe messages are shown; QSYS2.MESSAGE_QUEUE_INFO has the rest", maxMessages)
	}
	return err
}

// readJobs goes on to what the jobs wait for. Those views are costly, so they are read only when a job waits.
func (c *checkup) readJobs(ctx context.Context) error {
	rows, more, err := selectRows[struct {
		Job       string `json:"JOB_NAME"`
		Status    string `json:"JOB_STATUS"`
		Subsystem string `json:"SUBSYSTEM"`
		User      string `json:"AUTHORIZATION_NAME"`
		Function  string `json:"FUNCTION"`
	}](ctx, c.System, maxReadRows, jobsSQL)
	if err != nil {
		c.fail(PartLocks, errors.New("it needs the list of waiting jobs"))
		return err
	}
	var blocked []string
	for _, row := range rows {
		job := WaitingJob{Job: name(row.Job), Status: name(strings.TrimSpace(row.Status)), Subsystem: name(row.Subsystem), User: name(row.User), Function: name(row.Function)}
		c.health.WaitingJobs = append(c.health.WaitingJobs, job)
		if job.Status == LockWait {
			blocked = append(blocked, job.Job)
		}
	}
	var group sync.WaitGroup
	if len(blocked) < len(rows) {
		group.Go(func() { c.fail(PartInquiries, c.readInquiries(ctx)) })
	}
	c.fail(PartLocks, c.readLocks(ctx, blocked))
	group.Wait()
	slices.SortStableFunc(c.health.WaitingJobs, func(a, b WaitingJob) int { return b.urgency() - a.urgency() })
	if more || len(rows) > maxWaitingJobs {
		c.health.WaitingJobs = c.health.WaitingJobs[:maxWaitingJobs]
		c.cut("only %d of at least %d waiting jobs are shown; QSYS2.ACTIVE_JOB_INFO has the rest", maxWaitingJobs, len(rows))
	}
	return nil
}

// urgency puts the jobs with a question first: one of them often holds the lock that the many wait for.
func (j WaitingJob) urgency() int {
	switch {
	case j.Inquiry != nil:
		return 2
	case j.Status == LockWait:
		return 1
	}
	return 0
}

func (c *checkup) readInquiries(ctx context.Context) error {
	rows, _, err := selectRows[messageRow](ctx, c.System, maxReadRows, inquiriesSQL)
	for i, job := range c.health.WaitingJobs {
		latest := slices.IndexFunc(rows, func(row messageRow) bool { return row.Job == job.Job && row.Type == "INQUIRY" })
		if latest >= 0 && job.Status == MessageWait {
			c.health.WaitingJobs[i].Inquiry = new(rows[latest].message(c.messageZone()))
		}
	}
	return err
}

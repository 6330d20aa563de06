package incidents

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
)

// incident is a situation and its label.
type incident struct {
	name string
	// causes holds the true cause and then symptoms that must come after it, separated
	// by blanks. It is empty for a healthy estate.
	causes string
	play   func(*stage)
}

// report is the structured answer of triage.
type report struct {
	Findings              []finding
	Recovered, Background []struct{ Cause, Summary string }
	Healthy, Notices      []string
	OddOnesOut            []struct{ Target, Difference string } `json:"odd_ones_out"`
	NotChecked            []struct{ Check, Reason string }      `json:"not_checked"`
	Complete              bool

	text string
}

type finding struct {
	Cause, Summary string
	SymptomOf      string `json:"symptom_of"`
	Targets        []string
	Evidence       []struct {
		Time        time.Time
		Place, Text string
	}
	NextCalls []struct {
		Tool      string
		Arguments harness.Args
	} `json:"next_calls"`
}

func (r report) causes() (causes []string) {
	for _, f := range r.Findings {
		causes = append(causes, f.Cause)
	}
	return causes
}

func triage(t testing.TB, client *harness.Client, args harness.Args) (r report) {
	t.Helper()
	reply := client.Call(t, "triage", args)
	reply.Decode(t, &r)
	r.text = reply.Text
	assert.NotContains(t, reply.Text+string(reply.Structured), "s3cr3t-pw")
	return r
}

func run(t *testing.T, incidents []incident) {
	for _, incident := range incidents {
		t.Run(incident.name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t)
			incident.play(s)
			client := s.serve().Client
			r := triage(t, client, harness.Args{"target": "orders"})
			t.Log("\n" + r.text)
			assert.Less(t, len(r.text), 4096)
			want := strings.Fields(incident.causes)
			if len(want) == 0 {
				require.Empty(t, r.causes(), "a healthy estate has findings")
				assert.True(t, r.Complete)
				return
			}
			require.NotEmpty(t, r.Findings, "the true cause is not first")
			require.Equal(t, want[0], r.Findings[0].Cause, "the true cause is not first")
			assert.Subset(t, r.causes(), want, "a symptom is missing")
			for _, f := range r.Findings {
				checkFinding(t, client, f)
			}
		})
	}
}

// checkFinding makes each of a finding's next calls as it is given.
func checkFinding(t *testing.T, client *harness.Client, f finding) {
	assert.NotEmpty(t, f.Summary)
	assert.NotEmpty(t, f.Evidence, f.Cause)
	for _, e := range f.Evidence {
		assert.True(t, !e.Time.IsZero() && e.Place != "" && e.Text != "", "%s: %+v", f.Cause, e)
	}
	assert.NotEmpty(t, f.NextCalls, f.Cause)
	for _, call := range f.NextCalls {
		var shown struct{ Results, Entries, Events []any }
		client.Call(t, call.Tool, call.Arguments).Decode(t, &shown)
		if call.Tool == "analyze_logs" || call.Tool == "syslog_context_tool" || call.Tool == "timeline" {
			assert.NotZero(t, len(shown.Results)+len(shown.Entries)+len(shown.Events), "%s %v shows nothing", call.Tool, call.Arguments)
		}
	}
}

package server

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/triage-mcp/triage-mcp/server/timearg"
)

type healthReport struct {
	Status    string `json:"status"`
	Timestamp string `json:"timestamp"`
}

// health always answers 200, so that a sick backend never restarts the pod.
func (e *endpoint) health(w http.ResponseWriter, r *http.Request) {
	report := healthReport{Status: "ok", Timestamp: timearg.Format(time.Now())}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(report)
}

func (e *endpoint) readiness(w http.ResponseWriter, _ *http.Request) {
	if e.server.Snapshot() == nil {
		http.Error(w, errNotLoaded.message, errNotLoaded.status)
	}
}

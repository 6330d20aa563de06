package server

import (
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/triage-mcp/triage-mcp/server/catalog"
	"github.com/triage-mcp/triage-mcp/server/tools"
)

type callMetrics struct {
	builtins []string
	calls    *prometheus.CounterVec
	bytes    *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newCallMetrics() callMetrics {
	return callMetrics{
		builtins: tools.BuiltinNames(),
		calls:    prometheus.NewCounterVec(prometheus.CounterOpts{Name: "triage_mcp_calls_total", Help: "Tool calls by outcome."}, []string{"tool", "outcome"}),
		bytes:    prometheus.NewCounterVec(prometheus.CounterOpts{Name: "triage_mcp_answer_bytes_total", Help: "Bytes of answers."}, []string{"tool"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "triage_mcp_call_duration_seconds", Help: "Time from a call to its answer.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"tool"}),
	}
}

func (m callMetrics) observe(r record, took time.Duration) {
	// Labels stay bounded, and say nothing about the catalog: any name but a built-in's is "other".
	tool := "other"
	if slices.Contains(m.builtins, r.tool) {
		tool = r.tool
	}
	m.calls.WithLabelValues(tool, string(r.outcome)).Inc()
	m.bytes.WithLabelValues(tool).Add(float64(r.bytes))
	m.seconds.WithLabelValues(tool).Observe(took.Seconds())
}

// MetricsHandler serves Prometheus metrics. They hold no name from the catalog.
func (s *Server) MetricsHandler(backends *catalog.Backends) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(s.metrics.calls, s.metrics.bytes, s.metrics.seconds,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

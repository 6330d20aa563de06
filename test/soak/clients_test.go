// Package soak keeps the built binary under load.
package soak

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/triage-mcp/triage-mcp/server/tools"
	"github.com/triage-mcp/triage-mcp/test/estate"
	"github.com/triage-mcp/triage-mcp/test/harness"
)

func TestTheMixHasEveryTool(t *testing.T) {
	var called []string
	for _, call := range estate.Calls {
		called = append(called, call.Tool)
	}
	require.Subset(t, called, tools.BuiltinNames())
}

// usage is what a leak would show in.
type usage struct{ heapMiB, residentMiB, goroutines, descriptors float64 }

func TestSoakMixedCallsLeakNothing(t *testing.T) {
	clients, length := 20, 5*time.Second
	if os.Getenv("SOAK") != "" {
		clients, length = 200, 10*time.Minute
	}
	server := harness.Serve(t, "-f", estate.Start(t), "--metrics-address", "127.0.0.1:0")
	metrics := "http://" + regexp.MustCompile(`"address":"(.*?)"`).FindStringSubmatch(server.Log())[1] + "/metrics"

	var load errgroup.Group
	var calls atomic.Int64
	end := time.Now().Add(length)
	for first := range clients {
		load.Go(func() error {
			client := harness.HTTP(server.URL, "")
			for i := first; time.Now().Before(end); i++ {
				call := estate.Calls[i%len(estate.Calls)]
				if answer, err := client.Try(call.Tool, call.Args); err != nil {
					return err
				} else if answer.IsError {
					return fmt.Errorf("%s: %s", call.Tool, answer.Text)
				}
				calls.Add(1)
			}
			return nil
		})
	}
	const samples = 50
	var history []usage
	for range samples {
		time.Sleep(length / (samples + 1))
		history = append(history, sample(t, metrics))
	}
	require.NoError(t, load.Wait())

	// The first fifth is warm-up. A leak of one goroutine or descriptor a call would far exceed the margin.
	early, late := typical(history[10:20]), typical(history[40:])
	t.Logf("%d calls by %d clients in %s; early %+v, late %+v", calls.Load(), clients, length, early, late)
	require.Less(t, late.goroutines, early.goroutines*1.25+50)
	require.Less(t, late.descriptors, early.descriptors*1.25+20)
	require.Less(t, late.heapMiB, early.heapMiB*1.25+20)
}

func sample(t *testing.T, url string) usage {
	t.Helper()
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	read := func(name string) float64 {
		value, err := strconv.ParseFloat(string(regexp.MustCompile("(?m)^" + name + " (.*)$").FindSubmatch(page)[1]), 64)
		require.NoError(t, err)
		return value
	}
	return usage{read("go_memstats_heap_inuse_bytes") / (1 << 20), read("process_resident_memory_bytes") / (1 << 20), read("go_goroutines"), read("process_open_fds")}
}

func typical(samples []usage) usage {
	median := func(field func(usage) float64) float64 {
		var values []float64
		for _, s := range samples {
			values = append(values, field(s))
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	return usage{
		median(func(u usage) float64 { return u.heapMiB }), median(func(u usage) float64 { return u.residentMiB }),
		median(func(u usage) float64 { return u.goroutines }), median(func(u usage) float64 { return u.descriptors }),
	}
}

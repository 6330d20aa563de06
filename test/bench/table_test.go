// Package bench drives the built binary as an MCP client, beside the hand tool
// for the same job. "make bench" runs each benchmark once and prints one table.
package bench

import (
	"fmt"
	"log"
	"os"
	"slices"
	"testing"
	"time"
)

// comparison is one row: the same job done by us and by a reference.
type comparison struct {
	job, referenceName string
	// goal is the most that our time may be, as a multiple of the reference's. Zero sets none.
	goal   float64
	rounds int
	// Each is given the round's number, so that it can ask something new each time.
	ours, reference func(round int)
}

var table []string

// compare alternates the two sides, so that a busy moment costs both, and records their medians.
func compare(b *testing.B, c comparison) {
	b.Helper()
	var ours, reference []time.Duration
	for round := range c.rounds {
		ours = append(ours, timed(func() { c.ours(round) }))
		reference = append(reference, timed(func() { c.reference(round) }))
	}
	recordRatio(c.job, median(ours), c.referenceName, median(reference), c.goal)
}

func recordRatio(job string, ours time.Duration, referenceName string, reference time.Duration, goal float64) {
	ratio := float64(ours) / float64(reference)
	table = append(table, fmt.Sprintf("| %s | %s | %s: %s | %.3g | %s |", job, milliseconds(ours), referenceName, milliseconds(reference), ratio, verdict(ratio, goal, "")))
}

// recordFigure adds a row that has no reference, such as memory. Goal is the most it may be.
func recordFigure(job string, value, goal float64, unit string) {
	table = append(table, fmt.Sprintf("| %s | %.4g %s | | | %s |", job, value, unit, verdict(value, goal, " "+unit)))
}

func verdict(value, goal float64, unit string) string {
	switch {
	case goal == 0:
		return ""
	case value <= goal:
		return fmt.Sprintf("≤ %.4g%s, met", goal, unit)
	}
	return fmt.Sprintf("≤ %.4g%s, **missed**", goal, unit)
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func milliseconds(d time.Duration) string {
	return fmt.Sprintf("%.4g ms", float64(d.Microseconds())/1000)
}

func TestMain(m *testing.M) {
	if reply := os.Getenv(bareReplyVariable); reply != "" {
		log.Fatal(serveBare(reply))
	}
	code := m.Run()
	if len(table) > 0 {
		fmt.Println("\n| Job | triage-mcp | Reference | Ours ÷ reference | Goal |\n|---|---|---|---|---|")
		for _, row := range table {
			fmt.Println(row)
		}
	}
	os.Exit(code)
}

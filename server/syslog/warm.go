package syslog

import (
	"context"
	"runtime"
	"time"

	"github.com/triage-mcp/triage-mcp/server/syslog/block"
)

const (
	// idleBeforeWarming also keeps the background out of a process that runs one query.
	idleBeforeWarming = 100 * time.Millisecond
	warmEvery         = 30 * time.Second
)

func (r *Root) keepWarm(ctx context.Context) {
	defer r.cache.blocks.Forget(func(key block.Key) bool { return key.Root == r.id })
	defer r.listings.Close()
	for pause := time.Second; ctx.Err() == nil; pause = min(4*pause, warmEvery) {
		r.cache.waitUntilIdle(ctx)
		r.warm(ctx)
		// A tree too large for the cache is never done, and must not keep a core busy.
		if stats := r.cache.Stats(); stats.Bytes > stats.Budget*3/4 {
			pause = warmEvery
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// warm summarises what has no summary yet, newest first.
func (r *Root) warm(ctx context.Context) {
	s, err := Roots{r}.open(ctx, selection{internal: true, refresh: true})
	if err != nil {
		return // Queries and Probe report it.
	}
	defer s.close()
	present := make(map[string]bool, len(s.files))
	for _, f := range s.files {
		present[f.Path] = true
	}
	r.cache.blocks.Forget(func(key block.Key) bool { return key.Root == r.id && !present[key.Path] })
	pass := scan{scope: s, criteria: criteria{times: block.Never}, background: true, workers: max(1, runtime.GOMAXPROCS(0)/2)}
	pass.run(ctx, s.files)
}

func (c *Cache) waitUntilIdle(ctx context.Context) {
	for ctx.Err() == nil && (c.running.Load() > 0 || time.Since(time.Unix(0, c.lastActive.Load())).Abs() < idleBeforeWarming) {
		time.Sleep(idleBeforeWarming / 4)
	}
}

// busy holds the background work back until done is called.
func (c *Cache) busy() (done func()) {
	c.running.Add(1)
	return func() {
		c.lastActive.Store(time.Now().UnixNano())
		c.finished.Add(1)
		c.running.Add(-1)
	}
}

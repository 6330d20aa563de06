package logs

import (
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/triage-mcp/triage-mcp/server/redact"
)

// cacheBytes bounds the tallies kept of files that have not changed, such as rotated logs and incident files.
const cacheBytes = 32 << 20

// fileKey changes with the file's size, times and inode. Secrets stands for the server
// and for everything else that a tally depends on, since a new survey replaces it.
type fileKey struct {
	secrets       *redact.Secrets
	path, version string
}

// fileTally is all the notable entries of one file. It is never changed.
type fileTally struct {
	tally
	earliest, latest time.Time
	hasUntimed       bool
	bytes            int
}

var cache struct {
	sync.Mutex
	tallies *simplelru.LRU[fileKey, *fileTally]
	bytes   int
}

func keyOf(p *part) fileKey { return fileKey{p.secrets, p.file.Path, p.file.version} }

// remember keeps what a sink counted in a whole file.
func remember(k *censusSink) {
	if k.part.file.version == "" {
		return
	}
	const perFile, perSample = 700, 250
	t := &fileTally{earliest: k.earliest, latest: k.latest, hasUntimed: k.hasUntimed, bytes: perFile}
	for side := range k.tallies {
		if len(k.tallies[side].groups) > 0 {
			if t.groups != nil {
				return // The window cuts through it, and may have decided what a summary's rows count.
			}
			t.tally = k.tallies[side]
		}
	}
	for _, g := range t.groups {
		for _, s := range append(g.latest[:len(g.latest):len(g.latest)], g.first) {
			t.bytes += perSample + len(s.Text) + len(s.opening) + len(s.causeLine)
		}
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.tallies == nil {
		cache.tallies, _ = simplelru.NewLRU(math.MaxInt, func(_ fileKey, old *fileTally) { cache.bytes -= old.bytes }) // The size is positive.
	}
	cache.tallies.Remove(keyOf(k.part))
	cache.tallies.Add(keyOf(k.part), t)
	for cache.bytes += t.bytes; cache.bytes > cacheBytes; {
		cache.tallies.RemoveOldest()
	}
}

// recall counts a file from memory, if it is unchanged and lies on one side of the window.
func (c *census) recall(p *part) bool {
	cache.Lock()
	defer cache.Unlock()
	if cache.tallies == nil || !c.isPlain() {
		return false
	}
	t, ok := cache.tallies.Get(keyOf(p))
	if !ok {
		return false
	}
	side := sideOf(c.window, t.earliest)
	if side != sideOf(c.window, t.latest) || t.hasUntimed && side != inside {
		return false
	}
	c.tallies[side].absorb(&t.tally)
	return true
}

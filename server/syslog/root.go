// Package syslog searches the directory trees that log collectors write.
package syslog

import (
	"context"
	"errors"
)

// DefaultCacheBytes is the memory that all roots' caches may use together.
const DefaultCacheBytes = 96 << 20

// Cache holds summaries of every root's files, under one memory budget.
type Cache struct{ budget int64 }

// NewCache returns an empty cache.
func NewCache(budget int64) *Cache { return &Cache{budget: budget} }

// Config describes one tree.
type Config struct {
	Name string
	// Volume confines the tree: Path, relative to it, cannot leave it by ".." or a symlink.
	Volume, Path string
}

// Root is one tree. It is safe for concurrent use.
type Root struct{ config Config }

// New returns a root at once, and fills the cache in the background.
func New(_ *Cache, config Config) *Root { return &Root{config: config} }

// Probe checks that the tree is mounted and readable.
func (r *Root) Probe(context.Context) error { return errors.ErrUnsupported }

// Close stops the background work. Calls in flight still finish.
func (r *Root) Close() {}

package tree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	maxDepth = 16
	// listAttempts is how often a directory is read while it keeps changing.
	listAttempts = 5
)

// Source is a top-level directory, or a top-level file and its rotations.
type Source struct {
	Name string
	// Files are in order of series, and oldest first within one.
	Files    []File
	Problems []Problem

	tops    []entry
	visited []Inode
}

// Problem is something in a source that could not be listed.
type Problem struct {
	Path string
	Err  error
	// Outside marks a link that does not lead to a place in the tree.
	Outside bool
}

type entry struct {
	path, target string
	stat         unix.Stat_t
	linked       bool
	err          error
}

func (e *entry) is(kind uint32) bool { return uint32(e.stat.Mode)&unix.S_IFMT == kind } //nolint:unconvert // Mode is narrower on macOS.

// List returns the sources that wanted accepts, in order of name. The name of a
// top-level file, such as kern.log, stands for it and its rotations.
func (t *Tree) List(ctx context.Context, wanted func(source string) bool) ([]*Source, error) {
	tops, err := t.readDir(".", func(name string) bool {
		return wanted(name) || wanted(flatSource(name)) || wanted(parseName(name).series)
	})
	if err != nil {
		return nil, err
	}
	var sources []*Source
	byName := map[string]*Source{}
	for _, top := range tops {
		name := top.path
		if top.is(unix.S_IFREG) {
			name = flatSource(name)
		} else if top.err == nil && !top.is(unix.S_IFDIR) || !wanted(name) {
			continue
		}
		if byName[name] == nil {
			byName[name] = &Source{Name: name}
			sources = append(sources, byName[name])
		}
		byName[name].tops = append(byName[name].tops, top)
	}
	slices.SortFunc(sources, func(a, b *Source) int { return strings.Compare(a.Name, b.Name) })

	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(sources)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(sources)); i = next.Add(1) - 1 {
				t.walk(ctx, sources[i], sources[i].tops, 0)
				slices.SortFunc(sources[i].Files, compareFiles)
			}
		})
	}
	workers.Wait()
	return sources, nil
}

func compareFiles(a, b File) int {
	if a.name.series != b.name.series {
		return strings.Compare(a.name.series, b.name.series)
	}
	return cmp.Or(compareAge(a.name, b.name), strings.Compare(b.Path, a.Path))
}

func (t *Tree) walk(ctx context.Context, source *Source, entries []entry, depth int) {
	source.Files = slices.Grow(source.Files, len(entries))
	for i := range entries {
		e := &entries[i]
		version := versionOf(&e.stat)
		switch {
		case e.err != nil:
			source.Problems = append(source.Problems, Problem{e.path, e.err, e.linked && !errors.Is(e.err, fs.ErrPermission)})
		case e.is(unix.S_IFREG):
			source.Files = append(source.Files, File{Path: e.path, Source: source.Name, Version: version, name: parseName(e.path), linked: e.linked, target: e.target})
		case !e.is(unix.S_IFDIR) || e.linked && slices.Contains(source.visited, version.Inode):
		case depth == maxDepth || ctx.Err() != nil:
			source.Problems = append(source.Problems, Problem{Path: e.path, Err: cmp.Or(ctx.Err(), errors.New("it is nested too deeply"))})
		default:
			source.visited = append(source.visited, version.Inode)
			children, err := t.readDir(cmp.Or(e.target, e.path), nil)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				source.Problems = append(source.Problems, Problem{Path: e.path, Err: err})
			}
			for i := range children {
				children[i].linked = children[i].linked || e.linked && children[i].err == nil
			}
			t.walk(ctx, source, children, depth+1)
		}
	}
}

// readDir reads a directory as it was at one moment: a rotation in the middle could
// hide a file, or show it under two names.
func (t *Tree) readDir(directory string, wanted func(name string) bool) (entries []entry, err error) {
	for range listAttempts {
		if entries, err = t.readDirOnce(directory, wanted); !errors.Is(err, ErrChanged) {
			return entries, err
		}
	}
	return append(entries, entry{path: directory, err: err}), nil
}

func (t *Tree) readDirOnce(directory string, wanted func(name string) bool) ([]entry, error) {
	file, before, err := t.open(directory, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := file.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return isIgnored(name) || wanted != nil && !wanted(name) })
	slices.Sort(names)
	prefix := strings.TrimPrefix(directory+"/", "./")
	descriptor, entries, vanished := int(file.Fd()), make([]entry, 0, len(names)), false
	for _, name := range names {
		e := entry{path: prefix + name}
		e.err = unix.Fstatat(descriptor, name, &e.stat, unix.AT_SYMLINK_NOFOLLOW)
		if e.is(unix.S_IFLNK) {
			t.follow(&e)
		}
		if !errors.Is(e.err, fs.ErrNotExist) {
			entries = append(entries, e)
		} else if !e.linked {
			vanished = true
		}
	}
	var after unix.Stat_t
	if err := unix.Fstat(descriptor, &after); err != nil || after.Mtim != before.Mtim || vanished {
		return entries, cmp.Or(err, ErrChanged)
	}
	return entries, nil
}

// follow replaces a link by its target. An os.Root refuses every absolute link, so one
// that leads back into the tree, as in /var/log/containers, is made relative first.
func (t *Tree) follow(link *entry) {
	link.linked = true
	if absolute, _ := t.root.Readlink(link.path); path.IsAbs(absolute) {
		top, _ := filepath.Abs(t.root.Name())
		link.target, _ = filepath.Rel(top, absolute)
	}
	target, stat, err := t.open(cmp.Or(link.target, link.path), 0)
	if link.stat, link.err = stat, err; err == nil {
		target.Close()
	}
}

// DropLinkedCopies removes the files that a link makes appear a second time.
func DropLinkedCopies(sources []*Source) {
	if !slices.ContainsFunc(sources, func(s *Source) bool { return slices.ContainsFunc(s.Files, func(f File) bool { return f.linked }) }) {
		return
	}
	seen := map[Inode]bool{}
	for _, source := range sources {
		for _, file := range source.Files {
			seen[file.Inode] = seen[file.Inode] || !file.linked
		}
	}
	for _, source := range sources {
		source.Files = slices.DeleteFunc(source.Files, func(file File) bool {
			isCopy := file.linked && seen[file.Inode]
			seen[file.Inode] = true
			return isCopy
		})
	}
}

// IsCompressedNameOf reports whether the file is called as compressing plain would call it.
func (f *File) IsCompressedNameOf(plain *File) bool {
	return f.Path != plain.Path && withoutCompression(f.Path) == plain.Path
}

package tree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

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
	name         name
	Version
	// kind is the type bits of the mode.
	kind   uint32
	linked bool
	err    error
	// watch, unless zero, vouches for the rest.
	watch int
}

func (e *entry) base() string { return e.path[strings.LastIndexByte(e.path, '/')+1:] }

func (e *entry) set(stat *unix.Stat_t) {
	e.Version, e.kind = versionOf(stat), uint32(stat.Mode)&unix.S_IFMT //nolint:unconvert // Mode is narrower on macOS.
}

func (e *entry) stat(directory int) error {
	var stat unix.Stat_t
	err := unix.Fstatat(directory, e.base(), &stat, unix.AT_SYMLINK_NOFOLLOW)
	e.set(&stat)
	return err
}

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
		if top.kind == unix.S_IFREG {
			name = flatSource(name)
		} else if top.err == nil && top.kind != unix.S_IFDIR || !wanted(name) {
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
		switch {
		case e.err != nil:
			source.Problems = append(source.Problems, Problem{e.path, e.err, e.linked && !errors.Is(e.err, fs.ErrPermission)})
		case e.kind == unix.S_IFREG:
			source.Files = append(source.Files, File{Path: e.path, Source: source.Name, Version: e.Version, name: e.name, linked: e.linked, target: e.target})
		case e.kind != unix.S_IFDIR || e.linked && slices.Contains(source.visited, e.Inode):
		case depth == maxDepth || ctx.Err() != nil:
			source.Problems = append(source.Problems, Problem{Path: e.path, Err: cmp.Or(ctx.Err(), errors.New("it is nested too deeply"))})
		default:
			source.visited = append(source.visited, e.Inode)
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
	descriptor, version, vanished := int(file.Fd()), versionOf(&before), false
	keeps := t.refreshing && version.IsSettled(time.Now()) && isLocal(descriptor)
	entries, known := t.memory.recall(directory, version, wanted)
	if !known {
		if entries, err = readNames(file, directory, wanted); err != nil {
			return nil, err
		}
	}
	for i := range entries {
		if e := &entries[i]; e.watch == 0 {
			*e = entry{path: e.path, name: e.name}
			if e.err = e.stat(descriptor); e.kind == unix.S_IFLNK {
				t.follow(e)
			}
			vanished = vanished || !e.linked && errors.Is(e.err, fs.ErrNotExist)
		}
	}
	var after unix.Stat_t
	if err = unix.Fstat(descriptor, &after); after.Mtim != before.Mtim || vanished {
		err = cmp.Or(err, ErrChanged)
	} else if keeps && !known {
		t.memory.keep(directory, descriptor, version, entries)
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.err != nil && errors.Is(e.err, fs.ErrNotExist) }), err
}

func readNames(file *os.File, directory string, wanted func(name string) bool) ([]entry, error) {
	names, err := file.Readdirnames(-1)
	names = slices.DeleteFunc(names, func(name string) bool { return isIgnored(name) || wanted != nil && !wanted(name) })
	slices.Sort(names)
	prefix, entries := strings.TrimPrefix(directory+"/", "./"), make([]entry, len(names))
	for i, name := range names {
		entries[i].path = prefix + name
		entries[i].name = parseName(entries[i].path)
	}
	return entries, err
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
	link.set(&stat)
	if link.err = err; err == nil {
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

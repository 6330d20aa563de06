package syslog

import (
	"cmp"
	"slices"
)

// priority orders lines: the least is wanted most.
type priority [4]int64

func (p priority) compare(other priority) int { return slices.Compare(p[:], other[:]) }

type candidate struct {
	Entry
	priority priority
	// group's candidates take turns with those of other groups.
	group, turn int
}

// shortlist keeps the best few of any number of lines. It is not safe for concurrent use.
type shortlist struct {
	size       int
	candidates []*candidate
	// bars holds, for each group, a priority that has already failed to make the list.
	bars map[int]priority
}

func newShortlist(size int) *shortlist { return &shortlist{size: size, bars: map[int]priority{}} }

// admits reports whether a line is worth copying.
func (s *shortlist) admits(group int, p priority) bool {
	bar, barred := s.bars[group]
	return !barred || p.compare(bar) < 0
}

func (s *shortlist) add(c *candidate) {
	if s.candidates = append(s.candidates, c); len(s.candidates) > s.size+s.size/2 {
		s.best()
	}
}

// best returns the list: each group's best, then each group's second best, and so on.
func (s *shortlist) best() []*candidate {
	slices.SortFunc(s.candidates, func(a, b *candidate) int { return a.priority.compare(b.priority) })
	turns := map[int]int{}
	for _, c := range s.candidates {
		c.turn = turns[c.group]
		turns[c.group]++
	}
	if len(turns) > 1 {
		slices.SortFunc(s.candidates, func(a, b *candidate) int { return cmp.Or(a.turn-b.turn, a.priority.compare(b.priority)) })
	}
	if len(s.candidates) > s.size {
		for _, dropped := range slices.Backward(s.candidates[s.size:]) {
			s.bars[dropped.group] = dropped.priority
		}
		s.candidates = slices.Delete(s.candidates, s.size, len(s.candidates))
	}
	return s.candidates
}

package redact

import "slices"

// shortestBare is the shortest secret that is looked for without its name. A shorter
// one would match by chance, and the masks would then spell it out.
const shortestBare = 6

// Only one gram in every stride is looked at, since even the shortest secret covers one of those.
const (
	gramSize = 4
	stride   = shortestBare - gramSize + 1
)

// knownValues finds any number of secrets in one pass over a text.
type knownValues struct {
	sorted []string
	// grams has a bit for the hash of each gram in a secret's first shortestBare bytes.
	grams [1 << 16 / 64]uint64
}

func newKnownValues(values []string) *knownValues {
	slices.Sort(values)
	k := &knownValues{sorted: slices.Compact(values)}
	for _, value := range k.sorted {
		for at := range stride {
			hash := gramHash(value[at:])
			k.grams[hash/64] |= 1 << (hash % 64)
		}
	}
	return k
}

func gramHash(text string) uint32 {
	_ = text[3]
	return (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24) * 0x9E3779B1 >> 16
}

// maskKnown masks the known secrets wherever they stand.
func (f *finder) maskKnown(known *knownValues) {
	if known == nil {
		return
	}
	text := f.text
	for at := stride - 1; at+gramSize <= len(text); at += stride {
		if hash := gramHash(text[at : at+gramSize]); known.grams[hash/64]&(1<<(hash%64)) != 0 {
			if f.exhausted(at - stride + 1) {
				return
			}
			for back := range stride {
				f.maskKnownAt(at-back, known.sorted)
			}
		}
	}
}

// maskKnownAt masks the longest secret that starts at an offset. That is the one that sorts
// just before the text there, or else lies within what those two have in common.
func (f *finder) maskKnownAt(start int, sorted []string) {
	for rest := f.text[start:]; len(rest) >= shortestBare; {
		i, exact := slices.BinarySearch(sorted, rest)
		if !exact {
			i--
		}
		if i < 0 {
			return
		}
		value, common := sorted[i], 0
		for common < min(len(value), len(rest)) && value[common] == rest[common] {
			common++
		}
		f.read += common
		if common == len(value) && f.standsAlone(start, value) {
			f.mask(span{start, start + common})
			return
		}
		rest = rest[:min(common, len(value)-1)]
	}
}

// standsAlone is false for a secret of only letters, or only digits, that is part of a longer word.
func (f *finder) standsAlone(start int, value string) bool {
	isWord := skip(value, 0, isLetter) == len(value) || skip(value, 0, isDigit) == len(value)
	return !isWord || startsWord(f.text, start) && !isAlnum(byteAt(f.text, start+len(value)))
}

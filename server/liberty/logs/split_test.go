package logs

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// count tallies a file's text. With a filter it gets only the lines that grep would send.
func count(k kind, text string, grep *regexp.Regexp) (counts map[groupKey]int, v verdict) {
	p := &part{file: &File{kind: k, Modified: time.Now()}, context: everyLine}
	if grep != nil {
		p.context, p.head = leanContext, []byte(text[:min(len(text), 1536)])
	}
	sink := &censusSink{census: &census{}, part: p}
	s := &splitter{part: p, sink: sink, bridges: grep != nil}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if grep == nil || grep.MatchString(strings.Join(lines[i:min(len(lines), i+1+leanContext)], "\n")) {
			s.add(i+1, []byte(line))
		}
	}
	s.finish(true)
	counts = map[groupKey]int{}
	for key, g := range sink.tallies[inside].groups {
		counts[key] = g.count
	}
	return counts, s.verdict
}

const stampAndThread = "[3/14/26, 7:32:35:183 UTC] 0000004b a.b.C "

func TestFilteredLinesCountAsTheWholeFileOrAskForMore(t *testing.T) {
	grep := regexp.MustCompile("(?m)" + notableFilter.pattern)
	frames := strings.Repeat("\tat a.b.C.d(C.java:1)\n", 5)
	openings := []string{"I fine\n", "I fine\n", "I fine\n", "E J2CA0045E: full\n", "W slow\n", "E lost\n", "O a.b.OneException: x\n", "A CWWKZ0001I: up\n"}
	bodies := []string{"", "", "", "", "text\n", "a.b.TopException: x\n" + frames, "a.b.TopException: x\n" + frames + "Caused by: a.b.Fault\n" + frames, "1\n2\n3\nDSRA0010E: x\n"}
	random := rand.New(rand.NewPCG(1, 2))
	compared := 0
	for range 2000 {
		var text string
		for range 8 {
			text += stampAndThread + openings[random.IntN(len(openings))] + bodies[random.IntN(len(bodies))]
		}
		whole, _ := count(messagesFile, text, nil)
		if filtered, v := count(messagesFile, text, grep); v != widen {
			require.Equal(t, whole, filtered, text)
			compared++
		}
	}
	require.Greater(t, compared, 500)
}

func FuzzEntries(f *testing.F) {
	f.Add(uint8(messagesFile), stampAndThread+"I FFDC1015I: a.b.TopException at ffdc_1.log\nCaused by: a.b.Fault")
	f.Add(uint8(consoleFile), "[ERROR   ] x\nJVMDUMP039I at 2026/01/01 10:00:00\n"+`{"message":"password=\u0061","stack":"a"}`)
	f.Add(uint8(summaryFile), " 0 2 3/14/26 9:12:44:956 EST 3/14/26 9:30:00:000 EST a.TopException x 1")
	f.Fuzz(func(t *testing.T, k uint8, text string) {
		counts, v := count(kind(k)%dumpFile, text, nil)
		require.NotEqual(t, widen, v, "a whole file cannot be read more widely")
		for _, n := range counts {
			require.Positive(t, n)
		}
	})
}

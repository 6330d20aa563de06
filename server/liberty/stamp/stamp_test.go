package stamp

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func zone(t *testing.T, name string) *time.Location {
	location, err := time.LoadLocation(name)
	require.NoError(t, err)
	return location
}

func TestEveryLocaleRoundTrips(t *testing.T) {
	layouts := []string{
		"1/2/06 15:04:05", "1/2/06, 15:04:05", "02/01/06 15:04:05", "02/01/2006, 15:04:05", "2/1/06, 15:04:05", "2/01/06 15:04:05",
		"2006-01-02, 15:04:05", "02.01.06, 15:04:05", "2-1-06 15:04:05", "02-01-2006 15:04:05", "02/01/06 15.04.05", "2.1.2006 15.04.05",
		"06/01/02 15:04:05", "2006/01/02 15:04:05", "06-1-2 15:04:05", "2006/1/2   15:04:05", "06. 1. 2   15:04:05", "06. 1. 2.   15:04:05",
	}
	var zones []*time.Location
	for _, name := range []string{"UTC", "America/Chicago", "Asia/Shanghai", "Asia/Kolkata", "Asia/Jerusalem", "Europe/Dublin", "Europe/London", "Asia/Manila", "America/Halifax", "Australia/Sydney"} {
		zones = append(zones, zone(t, name))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		host := zones[random.IntN(len(zones))]
		at := time.UnixMilli(1_700_000_000_000 + random.Int64N(4*365*86_400_000)).In(host)
		line := fmt.Appendf(nil, "[%s:%03d %s%s] 0000003e x", at.Format(layouts[random.IntN(len(layouts))]), at.Nanosecond()/1e6, at.Format("MST"), []string{"", "\u202f"}[random.IntN(2)])
		s, ok := Find(line)
		require.True(t, ok, "%s", line)
		require.Equal(t, " 0000003e x", string(line[s.End:]))
		require.Equal(t, at.UTC(), NewClock(host, at.Add(40*time.Minute), line).Time(s), "%s in %s", line, host)
	}
}

func TestLines(t *testing.T) {
	modified := time.Date(2026, 3, 4, 7, 48, 0, 0, time.UTC)
	for _, line := range []string{
		"[3/4/26 12:38:09:000 GMT+05:30] x", "[04.03.26, 08:08:09:000 MEZ] x", "[2026-03-04 02:08:09:000 HNE] x", "[3/4/26 15:08:09:000 CST] x", "[3/4/26 1:08:09:000 CST] x",
		"[INFO ] 2026-03-04 07:08:09.000 [main] x", "04-Mar-2026 07:08:09.000 SEVERE x", "Mar 04, 2026 7:08:09 AM a.B c", "2026-03-04T08:08:09+01:00 x", "2026/03/04 07:08:09 x",
		`::1 - u [04/Mar/2026:08:08:09 +0100] "GET /"`, "------Start of DE processing------ = [3/4/26, 2:08:09:000 EST]", "2026-03-04 07:08:09 - x",
	} {
		s, ok := Find([]byte(line))
		assert.True(t, ok, line)
		assert.Equal(t, time.Date(2026, 3, 4, 7, 8, 9, 0, time.UTC), NewClock(time.UTC, modified, []byte(line)).Time(s), line)
	}
	for _, line := range []string{"since [3/4/26 1:08:09:012 CST] x", "\t2026-03-04 07:08:09 x", "[13/13/26 1:08:09:012 CST]", "10.1.2.3 12:00:00 x", "[AUDIT   ] CWWKE0001I: x"} {
		_, ok := Find([]byte(line))
		assert.False(t, ok, line)
	}
}

func TestOrderIsDecidedOncePerFile(t *testing.T) {
	const line = "[3/4/26 1:00:00:000 UTC] x\n"
	s, _ := Find([]byte(line))
	month := func(modified time.Time, sample string) time.Month {
		return NewClock(time.UTC, modified, []byte(sample)).Time(s).Month()
	}
	june := time.Date(2026, 6, 5, 2, 0, 0, 0, time.UTC)
	assert.Equal(t, time.April, month(june, line))
	assert.Equal(t, time.March, month(june, "os = Linux (5; amd64) (en_US)\n"+line))
	assert.Equal(t, time.March, month(june, line+"[3/13/26 1:00:00:000 UTC] x\n"))
	assert.Equal(t, time.March, month(june, "os = Linux (5; amd64) (en_GB)\n"+line+"[6/5/26 1:00:00:000 UTC] x\n"))
}

func FuzzFind(f *testing.F) {
	f.Add([]byte("[26. 3. 4.   1:08:09:012 GMT+05:30\u202f] x"))
	f.Fuzz(func(t *testing.T, line []byte) {
		if s, ok := Find(line); ok {
			require.LessOrEqual(t, s.End, len(line))
			require.False(t, NewClock(nil, time.Now(), line).Time(s).IsZero())
		}
	})
}

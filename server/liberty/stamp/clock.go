package stamp

import (
	"bytes"
	"cmp"
	"time"
)

// skew is how far a stamp may lie after its file's modification time, as when the
// file server's clock is behind or the JVM's zone is not the one we assume.
const skew = 15 * time.Hour

// Clock gives one file's stamps their meaning. It is not safe for concurrent use.
type Clock struct {
	zone     *time.Location
	modified time.Time
	// order is 0 until there is evidence.
	order Order

	// The last hour that was worked out: neighbouring entries nearly always share it.
	hour      Stamp
	hourStart time.Time
}

// NewClock chooses a file's date order from samples of its text, in the file's order: best
// its start and its end. Zone settles stamps that name no zone, or an ambiguous one.
func NewClock(zone *time.Location, modified time.Time, samples ...[]byte) *Clock {
	c := &Clock{zone: cmp.Or(zone, time.UTC), modified: modified}
	possible := MonthFirst | DayFirst | YearFirst
	var last Stamp
	var locale Order
	for _, sample := range samples {
		for line := range bytes.Lines(sample) {
			if s, ok := Find(line); !ok {
				locale = cmp.Or(locale, localeOrder(line))
			} else if line[0] == '[' || last.orders == 0 || last.orders == s.orders {
				last, possible = s, cmp.Or(possible&s.orders, s.orders)
			}
		}
	}
	if last.orders == 0 {
		c.order = locale
		return c
	}
	// A file is last written at its last stamp, unless it was copied. That is better
	// evidence than the header, whose locale need not be the one used for dates.
	c.order = c.latest(last, possible)
	if possible&locale != 0 && (c.read(last, c.order).Sub(modified).Abs() > 24*time.Hour || c.read(last, locale).Equal(c.read(last, c.order))) {
		c.order = locale
	} else if possible&MonthFirst != 0 && possible&DayFirst != 0 && last.date[0] == last.date[1] && c.order != YearFirst {
		c.order = 0 // 3/3/26 says nothing about the order.
	}
	return c
}

// localeOrder reads the end of the header line "os = Linux (5.14.0; amd64) (en_US)".
func localeOrder(line []byte) Order {
	open := bytes.LastIndexByte(line, '(')
	if !bytes.HasPrefix(line, []byte("os = ")) || open < 0 {
		return 0
	}
	locale, _, _ := bytes.Cut(line[open+1:], []byte(")"))
	language, region, _ := bytes.Cut(locale, []byte("_"))
	region, _, _ = bytes.Cut(region, []byte("_"))
	switch string(language) {
	case "en":
		switch string(region) {
		case "", "US", "PH", "PR":
			return MonthFirst
		case "ZA":
			return YearFirst
		}
	case "ja", "zh", "ko", "sv", "hu", "lt":
		return YearFirst
	}
	if len(language) > 3 || len(language) < 2 {
		return 0
	}
	return DayFirst
}

// Time returns a stamp's instant, in UTC.
func (c *Clock) Time(s Stamp) time.Time {
	within := time.Duration(s.minute)*time.Minute + time.Duration(s.second)*time.Second + time.Duration(s.nanos)
	s.End, s.minute, s.second, s.nanos = 0, 0, 0, 0
	if s != c.hour {
		order := c.order & s.orders
		if order == 0 {
			order = c.latest(s, s.orders)
		}
		c.hour, c.hourStart = s, c.read(s, order)
	}
	return c.hourStart.Add(within)
}

// latest picks the order that gives the latest time not after the file was written, or else the earliest.
func (c *Clock) latest(s Stamp, orders Order) (best Order) {
	var bestTime time.Time
	limit := c.modified.Add(skew)
	for order := MonthFirst; order <= YearFirst; order <<= 1 {
		if orders&order == 0 {
			continue
		}
		at := c.read(s, order)
		if best == 0 || !at.After(limit) && (at.After(bestTime) || bestTime.After(limit)) || bestTime.After(limit) && at.Before(bestTime) {
			best, bestTime = order, at
		}
	}
	return best
}

func (c *Clock) read(s Stamp, order Order) time.Time {
	year, month, day := s.fields(order)
	in := func(zone *time.Location) time.Time {
		return time.Date(year, time.Month(month), day, s.hour, s.minute, s.second, s.nanos, zone)
	}
	wall := in(time.UTC)
	offset := s.offset
	if !s.hasOffset {
		offsets := zones()[s.zone]
		if len(offsets) == 0 {
			return in(c.zone).UTC()
		}
		_, local := in(c.zone).Zone()
		offset = c.settle(offsets, local, wall)
	}
	return wall.Add(-time.Duration(offset) * time.Second)
}

// settle picks among the meanings of a zone's name: one near the host's own offset,
// or else the most common that does not put the stamp after the file was written.
func (c *Clock) settle(offsets []int, local int, wall time.Time) int {
	distance := func(offset int) int { return max(offset-local, local-offset) }
	nearest := offsets[0]
	for _, offset := range offsets {
		if distance(offset) < distance(nearest) {
			nearest = offset
		}
	}
	// Most hosts keep UTC, which says nothing about where they are.
	if local != 0 && distance(nearest) <= 3*3600 {
		return nearest
	}
	for _, offset := range offsets {
		if !wall.Add(-time.Duration(offset) * time.Second).After(c.modified.Add(time.Minute)) {
			return offset
		}
	}
	return offsets[0]
}

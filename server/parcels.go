package server

import (
	"bytes"
	"crypto/rand"
	"strconv"
	"sync"
	"time"
)

// parcels carry answers past mcp-go, which would encode and rescan
// each of them several times. The result holds a short ticket in the value's
// place, and the transport swaps the two as it writes the reply.
type parcels struct {
	mu      sync.Mutex
	issued  int
	waiting map[string]parcel
}

type parcel struct {
	value []byte
	since time.Time
}

// ticketPrefix never leaves the process, so no caller can write a ticket.
var ticketPrefix = "parcel-" + rand.Text() + "-"

// unclaimedAfter drops the parcels of cancelled calls, whose replies are never written.
const unclaimedAfter = 10 * time.Minute

// hold keeps an encoded JSON value and returns its ticket, to be sent as a JSON string.
func (p *parcels) hold(value []byte) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting == nil {
		p.waiting = map[string]parcel{}
	}
	for ticket, held := range p.waiting {
		if time.Since(held.since) > unclaimedAfter {
			delete(p.waiting, ticket)
		}
	}
	p.issued++
	ticket := ticketPrefix + strconv.Itoa(p.issued)
	p.waiting[ticket] = parcel{value, time.Now()}
	return ticket
}

// unpack returns one whole message in pieces, with each ticket replaced by its value.
func (p *parcels) unpack(message []byte) (pieces [][]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.waiting) > 0 {
		start := bytes.Index(message, []byte(ticketPrefix))
		if start < 0 {
			break
		}
		ticket, rest, _ := bytes.Cut(message[start:], []byte(`"`))
		pieces = append(pieces, message[:start-len(`"`)], p.waiting[string(ticket)].value)
		delete(p.waiting, string(ticket))
		message = rest
	}
	return append(pieces, message)
}

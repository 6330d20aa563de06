package ibmi

import (
	"context"
	"time"
)

// Ledger keeps one sign-on record per credential where every replica, and the
// next process, can see it. Three wrong passwords would disable the profile.
type Ledger interface {
	// Update passes the stored record (zero if none) to change and stores what it
	// returns, by compare-and-swap: change may run more than once. An unchanged
	// record is not written, and an error from change is returned as it is.
	Update(ctx context.Context, credential Credential, change func(SignOn) (SignOn, error)) error
}

// Credential says whose sign-on a record is about.
type Credential struct {
	// Source is the IBMiSource's name.
	Source string
	// Host and User name the profile. Sources that share them share its count of failures.
	Host, User string
}

// SignOn is what is known of one revision of a password.
type SignOn struct {
	// Revision changes with the Secret or the retry annotation. See catalog.Secret.
	Revision string      `json:"revision"`
	State    SignOnState `json:"state"`
	Since    time.Time   `json:"since"`
	Message  string      `json:"message,omitempty"`
}

// SignOnState is how far a password has got.
type SignOnState string

// The states of a sign-on record.
const (
	SignOnTrying   SignOnState = "Trying"
	SignOnAccepted SignOnState = "Accepted"
	SignOnRejected SignOnState = "Rejected"
)

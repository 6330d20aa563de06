package files

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/triage-mcp/triage-mcp/server/ibmi"
)

type signOns struct{ file stateFile }

// signOnRecord is kept per source, so that two Secrets for one profile do not erase
// each other's rejection. Records of one profile and revision are kept equal.
type signOnRecord struct {
	Source string `json:"source"`
	Host   string `json:"host"`
	User   string `json:"user"`
	ibmi.SignOn
}

func (s signOns) Update(ctx context.Context, credential ibmi.Credential, change func(ibmi.SignOn) (ibmi.SignOn, error)) error {
	var refusal error
	err := s.file.update(ctx, func(content []byte) ([]byte, error) {
		records := []signOnRecord{}
		if err := json.Unmarshal(content, &records); err != nil && len(content) > 0 {
			return nil, fmt.Errorf("%s: %w; check that the passwords are right, then delete the file", s.file, err)
		}
		before, _ := json.MarshalIndent(records, "", "  ")
		records, refusal = changeRecords(records, credential, change)
		after, err := json.MarshalIndent(records, "", "  ")
		if bytes.Equal(before, after) {
			return nil, nil
		}
		return after, err
	})
	if err != nil {
		return err
	}
	return refusal
}

func changeRecords(records []signOnRecord, credential ibmi.Credential, change func(ibmi.SignOn) (ibmi.SignOn, error)) ([]signOnRecord, error) {
	sameProfile := func(r signOnRecord) bool {
		return strings.EqualFold(r.Host, credential.Host) && strings.EqualFold(r.User, credential.User)
	}
	own := slices.IndexFunc(records, func(r signOnRecord) bool { return sameProfile(r) && r.Source == credential.Source })
	if own < 0 {
		own = len(records)
		records = append(records, signOnRecord{Source: credential.Source, Host: credential.Host, User: credential.User})
	}
	revision := records[own].Revision
	next, err := change(records[own].SignOn)
	if err == nil && next.Revision != "" && next.Revision != revision {
		// The password is new to this source, but another may have tried it already.
		revision = next.Revision
		if other := slices.IndexFunc(records, func(r signOnRecord) bool { return sameProfile(r) && r.Revision == revision }); other >= 0 {
			records[own].SignOn = records[other].SignOn
			next, err = change(records[own].SignOn)
		}
	}
	for i, r := range records {
		if err == nil && (i == own || sameProfile(r) && r.Revision == revision) {
			records[i].SignOn = next
		}
	}
	return slices.DeleteFunc(records, func(r signOnRecord) bool { return r.Revision == "" }), err
}

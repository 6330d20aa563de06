package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
	"github.com/triage-mcp/triage-mcp/server/ibmi"
)

var errNoSignOnRecord = errors.New("the sign-on could not be recorded in the Kubernetes API, so it was not tried; try again shortly")

// signOns keeps one record for all sources that send the same password to the same
// daemon. The oldest of them is the one that is compared and swapped; the others
// hold copies, which take over when it is deleted.
type signOns struct {
	sources *mirror[*v1alpha1.IBMiSource]
}

// Update implements ibmi.Ledger.
func (s signOns) Update(ctx context.Context, credential ibmi.Credential, change func(ibmi.SignOn) (ibmi.SignOn, error)) error {
	source, ok := s.sources.get(credential.Source)
	if !ok || !strings.EqualFold(source.Spec.Host, credential.Host) {
		return errors.New("the IBMiSource was changed or deleted during the call; try again")
	}
	onHost := slices.DeleteFunc(s.sources.list(), func(o *v1alpha1.IBMiSource) bool { return !strings.EqualFold(o.Spec.Host, credential.Host) })
	group := slices.DeleteFunc(slices.Clone(onHost), func(o *v1alpha1.IBMiSource) bool {
		return o.Spec.Port != source.Spec.Port || o.Spec.SecretRef != source.Spec.SecretRef ||
			o.Annotations[v1alpha1.RetryAnnotation] != source.Annotations[v1alpha1.RetryAnnotation]
	})
	if len(group) == 0 {
		return errNoSignOnRecord
	}
	slices.SortFunc(group, byAge)

	var record ibmi.SignOn
	var refusal error
	err := s.sources.updateStatus(ctx, group[0].Name, func(keeper *v1alpha1.IBMiSource) bool {
		record, refusal = changeSignOn(signOnOf(keeper), onHost, change)
		return setSignOn(keeper, record)
	})
	if err != nil {
		// While the API server is away, what needs no write can still be decided.
		if record, refusal = changeSignOn(signOnOf(group[0]), onHost, change); refusal != nil || record == signOnOf(group[0]) {
			return refusal
		}
		s.sources.log.Warn("cannot record a sign-on", zap.String("name", credential.Source), zap.Error(err))
		return errNoSignOnRecord
	}
	s.copyTo(ctx, group[1:], record)
	return refusal
}

// changeSignOn returns the record to keep, also when change refuses.
func changeSignOn(stored ibmi.SignOn, onHost []*v1alpha1.IBMiSource, change func(ibmi.SignOn) (ibmi.SignOn, error)) (ibmi.SignOn, error) {
	next, err := change(stored)
	if err == nil && next.Revision != "" && next.Revision != stored.Revision {
		// The password is new to the keeper, which may itself be new to the group.
		tried := func(o *v1alpha1.IBMiSource) bool {
			return signOnOf(o).Revision == next.Revision && signOnOf(o).State != ibmi.SignOnTrying
		}
		if i := slices.IndexFunc(onHost, tried); i >= 0 {
			stored = signOnOf(onHost[i])
			next, err = change(stored)
		}
	}
	if err != nil {
		return stored, err
	}
	return next, nil
}

// copyTo copies verdicts only: a late copy of Trying could overwrite one.
func (s signOns) copyTo(ctx context.Context, sources []*v1alpha1.IBMiSource, record ibmi.SignOn) {
	if record.State == ibmi.SignOnTrying {
		return
	}
	set := func(source *v1alpha1.IBMiSource) bool { return setSignOn(source, record) }
	for _, source := range sources {
		if err := s.sources.updateStatus(ctx, source.Name, set); err != nil {
			s.sources.log.Warn("cannot copy a sign-on record", zap.String("name", source.Name), zap.Error(err))
		}
	}
}

func signOnOf(source *v1alpha1.IBMiSource) ibmi.SignOn {
	stored := source.Status.SignOn
	if stored == nil {
		return ibmi.SignOn{}
	}
	return ibmi.SignOn{Revision: stored.Revision, State: ibmi.SignOnState(stored.State), Since: stored.Since.UTC(), Message: stored.Message}
}

// setSignOn says whether it changed anything.
func setSignOn(source *v1alpha1.IBMiSource, record ibmi.SignOn) bool {
	before := signOnOf(source)
	source.Status.SignOn = nil
	if record != (ibmi.SignOn{}) {
		source.Status.SignOn = &v1alpha1.SignOn{
			Revision: record.Revision, State: string(record.State),
			Since: metav1.NewTime(record.Since.Truncate(time.Second)), Message: statusMessage(record.Message),
		}
	}
	return signOnOf(source) != before
}

package liberty

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty/survey"
	"github.com/triage-mcp/triage-mcp/server/remote"
)

const maxApplications = 50

// Application is an application's state, by the last message about it since the launch.
type Application struct {
	Name string `json:"name"`
	// State is started, starting, failed, stopped or unknown.
	State     string `json:"state"`
	MessageID string `json:"message_id,omitempty"`
}

var applicationStates = map[string]string{
	"CWWKZ0001I": "started", "CWWKZ0003I": "started", "WSVR0221I": "started",
	"CWWKZ0018I": "starting", "CWWKZ0022W": "starting", "WSVR0200I": "starting",
	"CWWKZ0002E": "failed", "CWWKZ0004E": "failed", "CWWKZ0005E": "failed", "CWWKZ0012I": "failed", "CWWKZ0014W": "failed", "CWWKZ0021E": "failed",
	"CWWKZ0009I": "stopped", "WSVR0220I": "stopped",
}

// Messages with which a server's run begins.
var launches = []string{"CWWKE0001I", "WSVR0800I"}

// lifecycleScript prints the application and launch messages of each file. Given a
// stem and an extension as well, it takes the five newest rolled files instead.
const lifecycleScript = survey.LocateFunction + `
if [ $# = 2 ]; then
	set -- "$1"_[0-9]*"$2"
	[ $# -le 5 ] || shift $(($# - 5))
fi
for file do
	if [ -f "$file" ] && [ -r "$file" ] && locate "$file"; then
		section "$real"
		grep -a -F -e CWWKZ00 -e CWWKE0001I -e WSVR02 -e WSVR0800I "$real" || [ $? = 1 ] || section unreadable
	elif [ -e "$file" ] || { [ ! -x "${file%/*}" ] && [ -e "${file%/*}" ]; }; then
		section unreadable
	fi
done
`

func applicationScript(messages string) remote.Script {
	if messages == "" {
		return remote.Script{}
	}
	return remote.Script{Text: lifecycleScript, Args: []string{messages}}
}

// applicationLog is what a log says of the applications since the last launch in it.
type applicationLog struct {
	found, launched bool
	last            map[string]Application
}

var (
	// The first ID on a line is the message's own; a later one is quoted.
	lifecycleMessage = regexp.MustCompile(`\b([A-Z][A-Z0-9]{3,4}\d{4}[IWE])\b:?(.*)`)
	applicationName  = regexp.MustCompile(`(?i)\bapplication(?: started:| stopped:|:)? ([^\s"]+)`)
)

func (l *applicationLog) read(state view, out *remote.Output) error {
	l.last = map[string]Application{}
	configured := state.configuredApplications()
	for out.Next() {
		if out.Name == "unreadable" || !state.MayRead(out.Name) {
			return errors.New("permission denied, or it is outside the directories that may be read")
		}
		l.found = true
		for lines := bufio.NewReader(out); ; {
			line, err := lines.ReadString('\n')
			if match := lifecycleMessage.FindStringSubmatch(line); match != nil {
				l.note(match[1], match[2], configured)
			}
			if err != nil {
				break
			}
		}
	}
	return out.Err()
}

func (l *applicationLog) note(id, text string, configured []string) {
	if slices.Contains(launches, id) {
		l.launched = true
		clear(l.last)
	}
	if applicationStates[id] == "" {
		return
	}
	var name string
	if match := applicationName.FindStringSubmatch(text); match != nil {
		name = strings.TrimRight(match[1], ".,:")
	}
	// A name may hold spaces, and a translated message has other words around it.
	if !slices.Contains(configured, name) {
		words := " " + strings.NewReplacer(". ", " ", ".\n", " ", "\n", " ", `."`, " ", `"`, " ", ",", " ").Replace(text) + " "
		for _, known := range configured {
			if strings.Contains(words, " "+known+" ") && (name == "" || strings.HasPrefix(known, name+" ")) {
				name = known
			}
		}
	}
	if name != "" {
		l.last[name] = Application{name, applicationStates[id], id}
	}
}

func (v view) configuredApplications() (names []string) {
	for _, e := range v.Config.Root.All("application", "webApplication", "enterpriseApplication", "ejbApplication", "springBootApplication") {
		location := path.Base(v.show("location", e.Get("location").Value))
		names = append(names, cmp.Or(v.show("name", e.Get("name").Value), e.Get("id").Value, strings.TrimSuffix(location, path.Ext(location))))
	}
	return names
}

// applications completes what the current log said, which failed if readErr is set.
func (s *Server) applications(ctx context.Context, state view, current *applicationLog, readErr error, coverage *answer.Coverage) []Application {
	messages, last := state.Directories.Messages, map[string]Application{}
	if readErr == nil && current.found && !current.launched && state.Process != nil {
		var rolled applicationLog
		extension := path.Ext(messages)
		script := remote.Script{Text: lifecycleScript, Args: []string{strings.TrimSuffix(messages, extension), extension}}
		if err := s.host.Run(ctx, func(out *remote.Output) error { return rolled.read(state, out) }, script); err != nil {
			readErr = fmt.Errorf("its rolled copies: %w", err)
		} else {
			maps.Copy(last, rolled.last)
		}
	}
	if readErr != nil {
		coverage.Missed("the applications' states may be wrong or missing, since %s could not be read: %v", messages, readErr)
	}
	if readErr == nil && !current.found && state.Process != nil {
		coverage.Note("%s was not found, so the applications' states are not known", cmp.Or(messages, "the server's directory"))
	}
	maps.Copy(last, current.last)
	for _, name := range state.configuredApplications() {
		last[name] = cmp.Or(last[name], Application{Name: name, State: "unknown"})
	}
	applications := []Application{}
	for _, application := range last {
		if state.Process == nil && state.ProcessDoubt == "" && application.State != "failed" {
			application.State = "stopped"
		}
		if application.State == "unknown" && readErr == nil {
			coverage.Note("an application's state is unknown when no kept log since the launch mentions it")
		}
		application.Name = answer.Clip(state.Secrets.Text(application.Name), 100)
		applications = append(applications, application)
	}
	// Those that need attention come first, and so survive a cut.
	order := []string{"failed", "starting", "stopped", "unknown", "started"}
	slices.SortFunc(applications, func(a, b Application) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State)), cmp.Compare(a.Name, b.Name))
	})
	return keepFirst(coverage, applications, maxApplications, "applications")
}

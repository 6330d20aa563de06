package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/test/libertysim"
	"github.com/triage-mcp/triage-mcp/test/mapepire"
)

// estate is the sample systems. Its story: a report query makes the database outgrow its
// machine, the kernel kills it, and four seconds later the shop's pool runs dry.
type estate struct {
	directory string
	now       time.Time
	closers   []func()
}

func (e *estate) killed() time.Time    { return e.now.Add(-3 * time.Minute) }
func (e *estate) manifestFile() string { return filepath.Join(e.directory, "estate.yaml") }

func (e *estate) close() {
	for _, closer := range slices.Backward(e.closers) {
		closer()
	}
}

const declared = `apiVersion: v1
kind: Secret
metadata: {name: ssh}
stringData: {ssh-privatekey: %q}
---
apiVersion: triagemcp.dev/v1alpha1
kind: SyslogRoot
metadata: {name: fleet}
spec: {path: syslog}
`

const target = `---
apiVersion: triagemcp.dev/v1alpha1
kind: TriageTarget
metadata: {name: %[1]s, labels: {app: shop}}
spec:
  host: 127.0.0.1
  port: %[2]d
  user: wlpops
  hostKey: %[3]q
  secretRef: {name: ssh}
  deploymentDirectory: %[4]q
  application: %[1]s
  related: {syslogSources: [app1, shop-db], ibmiSources: [prod]}
`

func (e *estate) start() error {
	host, err := startSSH()
	if err != nil {
		return err
	}
	e.closers = append(e.closers, host.close)
	system, err := mapepire.Start(mapepire.Options{Forget: true})
	if err != nil {
		return err
	}
	e.closers = append(e.closers, system.Close)
	system.SetSystem(mapepire.System{UTCOffset: time.Hour, History: []mapepire.Message{
		{Time: e.killed().Add(21 * time.Second), ID: "CPF9898", Severity: 40, Job: "481516/SHOP/ORDERFEED", Text: "No orders have arrived from the web shop for 20 seconds."},
	}})

	manifests := fmt.Sprintf(declared, host.loginKey) + system.Manifest("prod")
	for _, name := range []string{"orders", "catalog"} {
		server, err := libertysim.New(libertysim.Options{Install: filepath.Join(e.directory, "wlp"), Name: name})
		if err != nil {
			return err
		}
		e.closers = append(e.closers, server.Stop)
		if err := e.play(server); err != nil {
			return err
		}
		manifests += fmt.Sprintf(target, name, host.port, host.hostKey, server.DeploymentDirectory)
	}
	return errors.Join(e.writeSyslog(), os.WriteFile(e.manifestFile(), []byte(manifests), 0o600))
}

// line is a line of any log, and its time.
type line struct {
	at   time.Time
	text string
}

func inOrder(lines []line) string {
	slices.SortStableFunc(lines, func(a, b line) int { return a.at.Compare(b.at) })
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(l.text)
	}
	return text.String()
}

// every calls do at each step from a moment until now.
func (e *estate) every(step time.Duration, from time.Time, do func(time.Time)) {
	for at := from; !at.After(e.now); at = at.Add(step) {
		do(at)
	}
}

// play gives a server its past. Both have an error that is always there; only orders uses the database.
func (e *estate) play(server *libertysim.Server) error {
	var lines []line
	log := func(at time.Time, level rune, message string) {
		lines = append(lines, line{at, libertysim.Line(at, level, message)})
	}
	launched := e.now.Add(-6 * time.Hour)
	log(launched, 'A', "CWWKE0001I: The server "+server.Name+" has been launched.")
	log(launched.Add(5*time.Second), 'A', "CWWKZ0001I: Application "+server.Name+" started in 4.211 seconds.")
	log(launched.Add(6*time.Second), 'A', "CWWKF0011I: The "+server.Name+" server is ready.")
	e.every(50*time.Second, launched.Add(time.Minute), func(at time.Time) { log(at, 'E', "SRVE0190E: File not found: /favicon.ico") })
	var err error
	if server.Name == "orders" {
		e.every(2*time.Second, e.killed().Add(4*time.Second), func(at time.Time) {
			log(at, 'E', "J2CA0045E: No free connection for resource jdbc/orders: 50 of 50 in use.")
		})
		server.SetHealth(503, `{"status":"DOWN","checks":[{"name":"database","status":"DOWN"}]}`)
		err = addDatabase(server)
	}
	return errors.Join(err, server.Write("logs/messages.log", inOrder(lines)),
		os.Chtimes(server.Path("server.xml"), launched, launched), os.Chtimes(server.Path("bootstrap.properties"), launched, launched))
}

// addDatabase configures a database that listened until a moment ago.
func addDatabase(server *libertysim.Server) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	configuration, err := os.ReadFile(server.Path("server.xml"))
	if err != nil {
		return err
	}
	return server.Write("server.xml", strings.Replace(string(configuration), "</server>", fmt.Sprintf(`  <dataSource id="orders" jndiName="jdbc/orders">
    <properties.postgresql serverName="127.0.0.1" portNumber="%d" user="shop" password="never-shown"/>
  </dataSource>
</server>`, listener.Addr().(*net.TCPAddr).Port), 1))
}

func (e *estate) writeSyslog() error {
	sources := map[string][]line{}
	log := func(at time.Time, source, message string) {
		sources[source] = append(sources[source], line{at, fmt.Sprintf("%s %s %[2]s %s\n", at.Format(time.RFC3339), source, message)})
	}
	e.every(5*time.Minute, e.now.Add(-6*time.Hour), func(at time.Time) {
		log(at, "app1", "systemd INFO Finished the metrics export.")
		if at.Before(e.killed()) {
			log(at, "shop-db", "postgres INFO checkpoint complete")
		}
	})
	log(e.killed().Add(-41*time.Second), "shop-db", "postgres INFO statement: SELECT * FROM order_lines ORDER BY total (user reports)")
	log(e.killed(), "shop-db", "kernel ERR Out of memory: Killed process 2211 (postgres) anon-rss:7340032kB")
	for source, lines := range sources {
		directory := filepath.Join(e.directory, "syslog", source)
		if err := os.MkdirAll(directory, 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(directory, e.now.Format(time.DateOnly)+".log"), []byte(inOrder(lines)), 0o600); err != nil {
			return err
		}
	}
	return nil
}

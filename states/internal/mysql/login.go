package mysql

import (
	"cmp"
	"fmt"
	"io/fs"
	"net"
	"strconv"

	driver "github.com/go-sql-driver/mysql"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/database"
)

// login is the arguments that every state and function takes. One that is left out comes from its mysql.* setting.
type login struct {
	ConnectionHost         bind.Optional
	ConnectionPort         bind.Optional
	ConnectionUser         bind.Optional
	ConnectionPass         bind.Optional
	ConnectionDB           bind.Optional
	ConnectionUnixSocket   bind.Optional
	ConnectionDefaultFile  bind.Optional
	ConnectionDefaultGroup bind.Optional
	ConnectionCharset      bind.Ignored // text always travels as utf8mb4, which holds every other character set
	ConnectionConv         bind.Unsupported
	ClientFlags            []string
	Others                 *value.Dict `arg:",extra"` // Salt takes any, and formulas pass some
}

// session says how to reach a server. It is a key of the run's facts.
type session struct {
	network, address         string
	user, password, database string
	tls                      tlsOptions
	countsFoundRows          bool
}

// session aborts the call if the option file cannot be read.
func (l login) session(env *states.Env) session {
	options := map[string]string{}
	choose := func(argument bind.Optional, setting, option string) string {
		switch {
		case value.Truth(argument.Value):
			return value.Str(argument.Value)
		case argument.Given || l.ConnectionDefaultFile.Given:
			return options[option]
		}
		return cmp.Or(database.Setting(env, "mysql."+setting), options[option])
	}
	path := choose(l.ConnectionDefaultFile, "default_file", "")
	group := choose(l.ConnectionDefaultGroup, "default_group", "")
	if path != "" || group != "" {
		options = readOptions(env, cmp.Or(path, "/etc/my.cnf"), group)
	}
	s := session{
		user:            cmp.Or(choose(l.ConnectionUser, "user", "user"), ownName(env)),
		password:        choose(l.ConnectionPass, "pass", "password"),
		database:        choose(l.ConnectionDB, "db", "database"),
		tls:             tlsOptionsOf(options),
		countsFoundRows: l.countsFoundRows(),
	}
	hostname := cmp.Or(choose(l.ConnectionHost, "host", "host"), "localhost")
	port := choose(l.ConnectionPort, "port", "port")
	socket := choose(l.ConnectionUnixSocket, "unix_socket", "socket")
	isLocal := hostname == "localhost" || net.ParseIP(hostname).IsLoopback()
	if !isLocal && value.Truth(l.ConnectionHost.Value) && !value.Truth(l.ConnectionUnixSocket.Value) {
		socket = "" // the state names another machine, and the settings' socket leads to this one
	}
	if socket == "" && hostname == "localhost" && port == "" {
		socket = usualSocket(env)
	}
	s.network, s.address = "tcp", net.JoinHostPort(hostname, cmp.Or(port, "3306"))
	if socket != "" {
		s.network, s.address = "unix", socket
	}
	return s
}

func (l login) countsFoundRows() (counts bool) {
	for _, flag := range l.ClientFlags {
		switch flag {
		case "found_rows":
			counts = true
		case "multi_statements", "multi_results": // always on
		default:
			value.Abort(fmt.Errorf("formula does not support '%s' in client_flags", flag))
		}
	}
	return counts
}

type ownNameKey struct{}

func ownName(env *states.Env) string {
	name, _ := states.Fact(env.Run, ownNameKey{}, func() (string, error) { // without a name, the server refuses us
		account, err := env.Host.LookupUser(strconv.Itoa(env.Host.UID()))
		return account.Name, err
	})
	return name
}

// usualSocket finds the socket of Debian's, Red Hat's or SUSE's server, where the server's own client would look.
func usualSocket(env *states.Env) string {
	for _, path := range []string{"/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/run/mysql/mysql.sock"} {
		info, err := env.Host.Stat(path)
		if err == nil && info.Mode().Type() == fs.ModeSocket {
			return path
		}
	}
	return ""
}

func (s session) config(env *states.Env) (*driver.Config, error) {
	config := driver.NewConfig()
	config.Net, config.Addr = s.network, s.address
	config.User, config.Passwd, config.DBName = s.user, s.password, s.database
	config.ClientFoundRows = s.countsFoundRows
	config.MultiStatements = true
	config.Logger = &driver.NopLogger{}
	if s.network == "unix" {
		return config, nil
	}
	return config, s.tls.configure(env, config)
}

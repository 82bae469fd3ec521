package bootstrap

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type user struct {
	Name         string    `yaml:"name"`
	Password     string    `yaml:"passwd"`
	LockPassword *bool     `yaml:"lock_passwd"`
	Gecos        string    `yaml:"gecos"`
	Home         string    `yaml:"homedir"`
	Shell        string    `yaml:"shell"`
	PrimaryGroup string    `yaml:"primary_group"`
	Groups       oneOrMany `yaml:"groups"`
	Inactive     bool      `yaml:"inactive"`
	Sudo         oneOrMany `yaml:"sudo"`
	SSHKeys      oneOrMany `yaml:"ssh_authorized_keys"`
}

type oneOrMany []string

// UnmarshalYAML accepts a list or a single value.
func (l *oneOrMany) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = oneOrMany{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

func (p *Program) addUsers(users []user) error {
	for i, u := range users {
		if u.Name == "" {
			return fmt.Errorf("users[%d] needs a name", i)
		}
		p.keepSecret(u.Password)
		p.Steps = append(p.Steps, Step{Name: "users " + u.Name, Command: strictScript(slices.Concat(u.account(), u.access())...)})
	}
	return nil
}

// account leaves the attributes of an existing user alone, as cloud-init does.
func (u user) account() []string {
	groups := strings.FieldsFunc(strings.Join(u.Groups, ","), func(r rune) bool { return r == ',' || r == ' ' })
	var lines []string
	for _, group := range append(groups, u.PrimaryGroup) {
		if group != "" {
			lines = append(lines, shellWords("getent", "group", "--", group)+" >/dev/null || "+shellWords("groupadd", "--", group))
		}
	}
	useradd := []string{"useradd", "--create-home"}
	for _, option := range [][]string{
		{"--comment", u.Gecos}, {"--home-dir", u.Home}, {"--shell", u.Shell}, {"--password", u.Password},
		{"--gid", u.PrimaryGroup}, {"--groups", strings.Join(groups, ",")},
	} {
		if option[1] != "" {
			useradd = append(useradd, option...)
		}
	}
	return append(lines, shellWords("id", "--", u.Name)+" >/dev/null 2>&1 || "+shellWords(append(useradd, "--", u.Name)...))
}

func (u user) access() []string {
	var lines []string
	if u.LockPassword == nil || *u.LockPassword {
		lines = append(lines, shellWords("usermod", "--lock", "--", u.Name))
	}
	if u.Inactive {
		lines = append(lines, shellWords("usermod", "--expiredate", "1", "--", u.Name))
	}
	for _, rule := range u.Sudo {
		if !strings.EqualFold(rule, "false") {
			lines = append(lines, "mkdir -p /etc/sudoers.d",
				"(umask 337 && "+shellWords("printf", `%s\n`, u.Name+" "+rule)+" >>/etc/sudoers.d/90-cloud-init-users)")
		}
	}
	if len(u.SSHKeys) > 0 {
		lines = append(lines, "(",
			"keys=$("+shellWords("getent", "passwd", "--", u.Name)+" | cut -d: -f6)/.ssh",
			`mkdir -p -m 700 "$keys"`,
			"umask 077",
			shellWords(append([]string{"printf", `%s\n`}, u.SSHKeys...)...)+` >>"$keys/authorized_keys"`,
			shellWords("chown", "-R", "--", u.Name+":")+` "$keys"`,
			")")
	}
	return lines
}

package bootstrap

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	ignition "github.com/flatcar/ignition/config/v2_3"
	"github.com/flatcar/ignition/config/v2_3/types"
	"github.com/vincent-petithory/dataurl"
	"k8s.io/utils/ptr"
)

const (
	ignitionKubeadmConfig = "/etc/kubeadm.yml"
	unitDirectory         = "/etc/systemd/system"
)

// compileIgnition makes users, directories, files and links, and then starts the enabled units.
func (p *Program) compileIgnition(text string, instance Instance) error {
	// The parser's report quotes the data, so only its verdict is used.
	config, _, err := ignition.Parse([]byte(text))
	if err != nil {
		return fmt.Errorf("it is not a valid Ignition config of version 2.0 to 2.3: %w", err)
	}
	if config.Ignition.Config.Replace != nil || len(config.Ignition.Config.Append) > 0 {
		return errors.New("it refers to other Ignition configs, which are not fetched; merge them into it")
	}
	files, err := p.ignitionFiles(config)
	if err != nil {
		return err
	}
	for _, group := range config.Passwd.Groups {
		p.Steps = append(p.Steps, Step{Name: "group " + group.Name, Command: shellWords("groupadd", "--force", "--", group.Name)})
	}
	if err := p.addUsers(ignitionUsers(config.Passwd.Users)); err != nil {
		return err
	}
	for _, d := range config.Storage.Directories {
		p.Steps = append(p.Steps, Step{Name: "directory " + d.Path, Command: strictScript(
			shellWords("install", "--directory", fmt.Sprintf("--mode=%o", ptr.Deref(d.Mode, 0o755)), d.Path), shellWords("chown", "--", ownerOf(d.Node), d.Path))})
	}
	if err := p.addFiles(files, instance); err != nil {
		return err
	}
	p.addOwners(files)
	p.addKubeProxyMerge()
	for _, link := range config.Storage.Links {
		flags := map[bool]string{true: "-fn", false: "-fns"}[link.Hard]
		p.Steps = append(p.Steps, Step{Name: "link " + link.Path, Command: strictScript(
			shellWords("mkdir", "-p", path.Dir(link.Path)), shellWords("ln", flags, "--", link.Target, link.Path))})
	}
	p.startUnits(config.Systemd.Units)

	if storage := config.Storage; len(storage.Disks)+len(storage.Raid)+len(storage.Filesystems) > 0 {
		p.ignore("disks and filesystems", hostModules["disk_setup"])
	}
	if len(config.Networkd.Units) > 0 {
		p.ignore("networkd", "Docker configures a node's network")
	}
	if len(p.Steps) == 0 {
		return errors.New("it has nothing to run; give it files or systemd units")
	}
	return nil
}

// ignitionFiles returns the files, those of units included.
func (p *Program) ignitionFiles(config types.Config) (files []file, err error) {
	for _, f := range config.Storage.Files {
		if f.Filesystem != "root" {
			p.ignore("file "+f.Path, hostModules["fs_setup"])
			continue
		}
		content, err := dataurl.DecodeString(cmp.Or(f.Contents.Source, "data:,"))
		if err != nil {
			return nil, fmt.Errorf("file %s is not fetched from elsewhere; give its contents inline", f.Path)
		}
		files = append(files, file{
			Path: f.Path, Content: string(content.Data), Encoding: f.Contents.Compression, Append: f.Append,
			Owner: ownerOf(f.Node), Permissions: fmt.Sprintf("%o", ptr.Deref(f.Mode, 0o644)),
		})
	}
	for _, unit := range config.Systemd.Units {
		if unit.Contents != "" && hostUnit(unit) == "" {
			files = append(files, file{Path: path.Join(unitDirectory, unit.Name), Content: unit.Contents})
		}
		for _, dropIn := range unit.Dropins {
			files = append(files, file{Path: path.Join(unitDirectory, unit.Name+".d", dropIn.Name), Content: dropIn.Contents})
		}
	}
	return files, nil
}

func ownerOf(node types.Node) string {
	name := func(name string, id *int) string {
		if id != nil {
			return strconv.Itoa(*id)
		}
		return cmp.Or(name, "root")
	}
	owner, group := ptr.Deref(node.User, types.NodeUser{}), ptr.Deref(node.Group, types.NodeGroup{})
	return name(owner.Name, owner.ID) + ":" + name(group.Name, group.ID)
}

func ignitionUsers(accounts []types.PasswdUser) (users []user) {
	for _, a := range accounts {
		u := user{
			Name: a.Name, Password: ptr.Deref(a.PasswordHash, ""), LockPassword: new(a.PasswordHash == nil),
			Gecos: a.Gecos, Home: a.HomeDir, Shell: a.Shell, PrimaryGroup: a.PrimaryGroup,
		}
		for _, group := range a.Groups {
			u.Groups = append(u.Groups, string(group))
		}
		for _, key := range a.SSHAuthorizedKeys {
			u.SSHKeys = append(u.SSHKeys, string(key))
		}
		users = append(users, u)
	}
	return users
}

// hostUnit says why a unit would act on the host itself, if it would.
func hostUnit(unit types.Unit) string {
	switch {
	case unit.Name == "ntpd.service":
		return hostModules["ntp"]
	case path.Ext(unit.Name) == ".mount" && (strings.Contains(unit.Contents, "What=/dev/") || strings.Contains(unit.Contents, "What=\n")):
		return hostModules["fs_setup"]
	}
	return ""
}

// startUnits starts all in one transaction, so that systemd orders them as it would at boot.
func (p *Program) startUnits(units []types.Unit) {
	if len(units) == 0 {
		return
	}
	lines := []string{"systemctl daemon-reload"}
	var enabled []string
	for _, unit := range units {
		switch reason := hostUnit(unit); {
		case reason != "":
			p.ignore(unit.Name, reason)
		case unit.Mask:
			lines = append(lines, shellWords("systemctl", "mask", "--now", "--", unit.Name))
		case ptr.Deref(unit.Enabled, unit.Enable):
			enabled = append(enabled, unit.Name)
		case unit.Enabled != nil:
			lines = append(lines, shellWords("systemctl", "disable", "--now", "--", unit.Name))
		}
	}
	if len(enabled) > 0 {
		lines = append(lines, "set -- "+shellWords(enabled...), `systemctl enable -- "$@"`,
			// A unit's output goes to the journal, and a failed step must show it.
			`systemctl start -- "$@" || { for unit; do systemctl is-active --quiet -- "$unit" || journalctl --output cat --lines 100 --unit "$unit"; done; exit 1; }`)
	}
	p.Steps = append(p.Steps, Step{Name: strings.TrimSpace("systemd units " + strings.Join(enabled, " ")), Command: strictScript(lines...)})
}

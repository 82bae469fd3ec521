package bootstrap

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// These filesystems need no block device.
var devicelessTypes = []string{"tmpfs", "ramfs", "bpf", "hugetlbfs", "overlay", "nfs", "nfs4", "cifs"}

// addMounts takes fstab's fields: source, target, type and options. A node can see every disk
// of its host, so an entry for a block device is never carried out.
func (p *Program) addMounts(mounts [][]string) {
	for i, entry := range mounts {
		name := fmt.Sprintf("mounts[%d]", i)
		fields := []string{"", "", "auto", "defaults"}
		copy(fields, entry)
		source, target, fsType, options := fields[0], fields[1], fields[2], fields[3]
		isBind := slices.ContainsFunc(strings.Split(options, ","), func(o string) bool { return o == "bind" || o == "rbind" })

		switch {
		case !path.IsAbs(target):
			p.ignore(name, "it has no absolute mount point")
		case !isBind && !slices.Contains(devicelessTypes, fsType):
			p.ignore(name+" "+target, "a node has no disks of its own; use extraMounts")
		default:
			p.Steps = append(p.Steps, Step{Name: name + " " + target, EveryBoot: true, Command: strictScript(
				shellWords("test", "-e", target)+" || "+shellWords("mkdir", "-p", target),
				shellWords("mount", "-t", fsType, "-o", options, "--", source, target),
			)})
		}
	}
}

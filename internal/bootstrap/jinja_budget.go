package bootstrap

import (
	"errors"

	"github.com/nikolalohinski/gonja/v2"
	structures "github.com/nikolalohinski/gonja/v2/builtins/control_structures"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/parser"
)

// A budget ends a template whose loop or recursion has run away, which would otherwise end the manager.
type budget int

const (
	maxRangeItems = 500_000
	maxMacroCalls = 1000
)

var errRunaway = errors.New("its Jinja template has over 1,000 macro calls or ranges of over 500,000 in all; check for a loop that does not end")

func (b *budget) spend(cost int) {
	if *b -= budget(cost); *b < 0 {
		panic(errRunaway)
	}
}

// environment is gonja's default, with ranges and macros that are paid for.
func (b *budget) environment() *exec.Environment {
	limited := *gonja.DefaultEnvironment
	builtIn, _ := limited.Context.Get("range")
	limited.Context = limited.Context.Inherit()
	limited.Context.Set("range", func(e *exec.Evaluator, bounds *exec.VarArgs) (<-chan int, error) {
		for _, bound := range bounds.Args {
			b.spend(min(max(bound.Integer(), -bound.Integer()), maxRangeItems+1))
		}
		return builtIn.(func(*exec.Evaluator, *exec.VarArgs) (<-chan int, error))(e, bounds)
	})

	parseMacro, _ := limited.ControlStructures.Get("macro")
	limited.ControlStructures = exec.NewControlStructureSet(map[string]parser.ControlStructureParser{}).Update(limited.ControlStructures)
	_ = limited.ControlStructures.Replace("macro", func(p, args *parser.Parser) (nodes.ControlStructure, error) {
		parsed, err := parseMacro(p, args)
		macro, _ := parsed.(*structures.MacroControlStructure)
		return paidMacro{macro, b}, err
	})
	return &limited
}

type paidMacro struct {
	*structures.MacroControlStructure
	budget *budget
}

func (m paidMacro) Execute(r *exec.Renderer, _ *nodes.ControlStructureBlock) error {
	call, err := exec.MacroNodeToFunc(m.Macro, r)
	r.Environment.Context.Set(m.Name, exec.Macro(func(args *exec.VarArgs) *exec.Value {
		m.budget.spend(maxRangeItems / maxMacroCalls)
		return call(args)
	}))
	return err
}

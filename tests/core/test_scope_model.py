"""Random operations on Scopes and on a model made of dicts must agree."""

import random
from dataclasses import dataclass, field

import pytest

from paddle_core import PaddleCoreError
from paddle_core.core import Scope


@dataclass(eq=False)
class Model:
    scope: Scope
    parent: "Model | None" = None
    values: dict = field(default_factory=dict)
    kids: list = field(default_factory=list)
    alive: bool = True

    def owner(self, name):
        return self if name in self.values else self.parent and self.parent.owner(name)

    def delete(self):
        self.alive = False
        for kid in self.kids:
            kid.delete()

    def check(self, names):
        assert sorted(self.scope) == sorted(self.values)
        assert self.scope.kids() == [kid.scope for kid in self.kids]
        assert self.scope.parent is (self.parent and self.parent.scope)
        for name in names:
            owner, found = self.owner(name), self.scope.find_var(name)
            assert (found and found.get_int()) == (owner and owner.values[name])
            assert self.scope.find_scope(name) is (owner and owner.scope)
            assert (self.scope.find_var_locally(name) is not None) == (owner is self)


def apply(rng, model, names, step):
    scope, name, other = model.scope, rng.choice(names), rng.choice(names)
    weights = {"var": 40, "anonymous": 2, "erase": 12, "rename": 12, "generate": 2, "new": 3, "delete": 1, "drop": 0.3}
    (action,) = rng.choices(list(weights), list(weights.values()))
    if action == "var":
        scope.var(name).set_int(step)
        model.values[name] = step
    elif action == "anonymous":
        scope.var().set_int(step)
        (made,) = set(scope) - set(model.values)
        model.values[made] = step
    elif action == "erase":
        scope.erase([name, other])
        model.values.pop(name, None), model.values.pop(other, None)
    elif action == "rename" and (name not in model.values or other in model.values):
        with pytest.raises(PaddleCoreError):
            scope.rename(name, other)
    elif action in ("rename", "generate") and name in model.values:
        made = scope.rename(name, other if action == "rename" else None)
        assert made not in model.values
        model.values[made] = model.values.pop(name)
    elif action == "new":
        model.kids.append(Model(scope.new_scope(), model))
        return model.kids[-1:]
    elif action == "delete" and model.kids:
        kid = model.kids.pop(rng.randrange(len(model.kids)))
        scope.delete_scope(kid.scope)
        kid.delete()
    elif action == "drop":
        scope.drop_kids()
        while model.kids:
            model.kids.pop().delete()
    return []


@pytest.mark.parametrize("seed", range(12))
def test_scope_agrees_with_dicts(seed):
    rng = random.Random(seed)
    names = ["v" * rng.randrange(24) + str(number) for number in range((4, 30, 300)[seed % 3])]
    models = [Model(Scope())]
    for step in range(1500):
        model = rng.choice(models[: rng.randrange(len(models)) + 1])
        if model.alive:
            models += apply(rng, model, names, step)
            model.check(rng.sample(names, 3))
        else:
            with pytest.raises(PaddleCoreError, match="deleted"):
                model.scope.find_var(names[0])
            models.remove(model)
    for model in models:
        if model.alive:
            model.check([*names, *model.values])

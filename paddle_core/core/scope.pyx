"""Scopes: trees of name tables. Their functions are in the two included files; this is their Python face."""
cimport cython
from cpython.object cimport PyObject, PyTypeObject, destructor
from cpython.unicode cimport PyUnicode_DecodeUTF8

from paddle_core.core.locks cimport pc_link_handle, pc_locks_guard_fork, pc_unlink_handle
from paddle_core.core.variable cimport (
    Variable, contents, raise_error, var_edit, var_load, var_of, var_unlock, variable_adopt,
)

from paddle_core.core.errors import (
    InvalidArgumentError, MissingKeyError, PreconditionError, WrongTypeError, did_you_mean,
)

include "scope_tree.pxi"
include "scope_transaction.pxi"


cdef extern from "Python.h":
    const char* PyUnicode_AsUTF8AndSize(object text, Py_ssize_t* length) noexcept
    void PyErr_Clear() noexcept

cdef struct Text:
    const char* data
    Py_ssize_t length


cdef inline object read_name(object name, Text* text):
    # Returns the object that owns the bytes.
    if isinstance(name, str):
        text.data = PyUnicode_AsUTF8AndSize(name, &text.length)
        if text.data != NULL:
            return name
        PyErr_Clear()
    name = name_as_bytes(name)
    text.data = <bytes>name
    text.length = len(<bytes>name)
    return name


cdef bytes name_as_bytes(object name):
    if isinstance(name, bytes):
        return bytes(memoryview(name))
    if not isinstance(name, str):
        raise WrongTypeError(f"a variable's name is a str or bytes, not {type(name).__name__}")
    try:
        return str.encode(name, "utf-8", "surrogateescape")
    except UnicodeError:
        raise InvalidArgumentError(f"the name {name!r} is not valid Unicode") from None


cdef inline pc_scope* pointer_of(Scope scope) except NULL:
    if scope is None or scope.ptr == NULL:
        raise PreconditionError("this Scope was never initialised; make one with Scope()")
    return scope.ptr


cdef pc_scope* scope_of(Scope scope) except NULL:
    cdef pc_error error
    if scope_check(pointer_of(scope), &error):
        raise_error(&error)
    return scope.ptr


cdef Scope scope_adopt(pc_scope* scope):
    if scope == NULL:
        return None
    cdef Scope handle = <Scope>pc_link_handle(&scope.handle, None)
    if handle is not None:
        scope_release(scope)
        return handle
    try:
        handle = Scope.__new__(Scope)
    except MemoryError:
        scope_release(scope)
        raise
    handle.ptr = scope
    handle.held = hold(scope)
    return <Scope>pc_link_handle(&scope.handle, handle)


cdef Scope new_transient_scope(Scope parent):
    cdef Scope handle = parent.new_scope()
    cdef pc_scope* scope = handle.ptr
    # The handle's hold on the keeper passes to the scope, and the handle holds the scope instead.
    if enter(scope, NULL) == 0:
        if scope.first_kid == NULL:  # or another thread has found it already, and it stays an ordinary child
            scope.holders = 1
            handle.held = scope
        leave_with_scope(scope, scope, scope.holders > 0)
    return handle


cdef inline object find(Scope scope, object name, bint upward):
    cdef Text text
    name = read_name(name, &text)
    cdef pc_var* var = scope_find(pointer_of(scope), text.data, text.length, upward, True)
    if var != NULL:
        return variable_adopt(var)
    scope_of(scope)
    return None


cdef list adopt_all(pc_scope** scopes, size_t count):
    cdef size_t index
    cdef list handles = []
    for index in range(count):
        pc_atomic_add(&scopes[index].refs, 1)
        handles.append(scope_adopt(scopes[index]))
    return handles


@cython.final
@cython.freelist(16)
cdef class Scope:
    """Names for variables. A scope owns its variables and its children, and sees its ancestors' variables.

    `name in scope` and `scope[name]` look upward, like `find_var`. `len` and iteration are local.
    """

    @cython.critical_section
    def __init__(self):
        cdef pc_error error
        cdef pc_scope* root
        if self.ptr == NULL:
            root = scope_new_root(&error)
            if root == NULL:
                raise_error(&error)
            root.refs += 1
            self.held = root
            self.ptr = root
            pc_link_handle(&root.handle, self)

    def var(self, name=None):
        """The local variable, made empty if it is missing. Without a name, a new one under a generated name."""
        cdef pc_error error
        cdef char generated[GENERATED_NAME_SIZE]
        cdef Text text = Text(NULL, 0)
        if name is not None:
            name = read_name(name, &text)
        cdef pc_var* var = scope_var(pointer_of(self), text.data, text.length, generated, True, &error)
        if var == NULL:
            raise_error(&error)
        return variable_adopt(var)

    def find_var(self, name):
        """The variable of this scope or of its nearest ancestor that has the name, or None."""
        return find(self, name, True)

    def find_var_locally(self, name):
        """The variable of this scope alone, or None."""
        return find(self, name, False)

    def find_local_var(self, name):
        return find(self, name, False)

    def get_var(self, name):
        """As `find_var`, but a miss raises."""
        variable = find(self, name, True)
        if variable is None:
            hint = did_you_mean(name, self.local_var_names()) if isinstance(name, str) else ""
            raise MissingKeyError(f"neither the scope nor an ancestor has a variable {name!r}.{hint}")
        return variable

    def find_scope(self, target):
        """The nearest scope upward that holds a Variable or a name, or None."""
        cdef Text text = Text(NULL, 0)
        cdef pc_var* var = NULL
        if isinstance(target, Variable):
            var = var_of(target)
        else:
            target = read_name(target, &text)
        return scope_adopt(scope_find_owner(scope_of(self), var, text.data, text.length, True))

    def local_var_names(self):
        """The names of this scope's variables, oldest first."""
        cdef pc_error error
        cdef size_t index, count = 0
        cdef Name* names = scope_names(pointer_of(self), &count, &error)
        if names == NULL:
            raise_error(&error)
        try:
            return [PyUnicode_DecodeUTF8(names[index].text, names[index].length, "surrogateescape")
                    for index in range(count)]
        finally:
            mem_free(names)

    def local_vars(self):
        found = [find(self, name, False) for name in self.local_var_names()]
        return [variable for variable in found if variable is not None]

    def size(self):
        return scope_size(scope_of(self))

    def erase(self, names):
        """Remove local variables, given one name or several. Other names are ignored."""
        cdef pc_error error
        cdef Text text
        scope_of(self)
        if isinstance(names, (str, bytes)) or not hasattr(names, "__iter__"):
            names = [names]
        for name in [read_name(name, &text) for name in names]:  # a bad name erases nothing
            read_name(name, &text)
            if scope_erase(self.ptr, text.data, text.length, &error):
                raise_error(&error)

    def erase_vars_except(self, variables):
        """Remove every local variable that is not one of `variables`."""
        kept = list(variables) if hasattr(variables, "__iter__") else [variables]
        for variable in kept:
            if not isinstance(variable, Variable):
                raise WrongTypeError(f"erase_vars_except takes Variables, not {type(variable).__name__}")
        kept = set(kept)
        self.erase([name for name in self.local_var_names() if find(self, name, False) not in kept])

    def rename(self, old_name, new_name=None):
        """Give a local variable a new name, generated if none is given, and return that name."""
        cdef pc_error error
        cdef char generated[GENERATED_NAME_SIZE]
        cdef Text old, text = Text(NULL, 0)
        old_name = read_name(old_name, &old)
        if new_name is not None:
            new_name = read_name(new_name, &text)
        if scope_rename(pointer_of(self), old.data, old.length, text.data, text.length, generated, &error):
            raise_error(&error)
        if new_name is None:
            text = Text(&generated[0], strlen(generated))
        return PyUnicode_DecodeUTF8(text.data, text.length, "surrogateescape")

    def new_scope(self):
        """A new child. It lives until this scope deletes it, or until a `with` block on it ends."""
        cdef pc_error error
        cdef pc_scope* kid = scope_new_kid(pointer_of(self), True, &error)
        if kid == NULL:
            raise_error(&error)
        return scope_adopt(kid)

    @property
    def parent(self):
        """None at the root."""
        return scope_adopt(scope_parent(scope_of(self), True))

    @property
    def root(self):
        cdef pc_error error
        if enter(pointer_of(self), &error):
            raise_error(&error)
        return scope_adopt(leave_with_scope(self.ptr, self.ptr.root, True))

    def kids(self):
        """The direct children, oldest first."""
        cdef pc_error error
        cdef size_t index, count = 0
        cdef pc_scope** kids = scope_kids(pointer_of(self), &count, &error)
        if kids == NULL:
            raise_error(&error)
        try:
            return adopt_all(kids, count)
        finally:
            for index in range(count):
                scope_release(kids[index])
            mem_free(kids)

    def _kids(self):
        return self.kids()

    def has_kid(self, scope):
        return scope_parent(pointer_of(as_scope(scope)), False) == scope_of(self)

    def delete_scope(self, scope):
        """Delete a direct child and all that is under it."""
        cdef pc_error error
        if scope_delete_kids(pointer_of(self), pointer_of(as_scope(scope)), &error):
            raise_error(&error)

    def drop_kids(self):
        """Delete every child. This scope's own variables stay."""
        cdef pc_error error
        if scope_delete_kids(pointer_of(self), NULL, &error):
            raise_error(&error)

    def snapshot(self):
        """A new root scope with every variable that this one can see, as they all were at one moment.

        It holds whole steps of any run that is going on. Data is shared until one side writes.
        """
        return contents().snapshot(self)[0]

    def update(self, source):
        """Give each variable that `source` holds locally to the variable of that name which this scope sees.

        One that is missing is made here. A run, on any thread, sees all of the update or none of it.
        """
        cdef Scope values = contents().snapshot(as_scope(source), True)[0]
        cdef Transaction transaction = Transaction(pointer_of(self), TRANSACTION_EDIT, NULL, 0, NULL, 0, NULL)
        cdef pc_map_entry* entry
        cdef pc_error error
        cdef size_t index
        scope_of(self)
        transaction.writes = <Write*>mem_zeroed(values.ptr.vars.used, sizeof(Write))
        if transaction.writes == NULL:
            out_of_memory(&error)
            raise_error(&error)
        transaction.write_count = values.ptr.vars.used
        for index in range(values.ptr.vars.used):
            entry = &values.ptr.vars.entries[index]
            transaction.writes[index].key = Key(pc_entry_name(entry), entry.length, entry.hash)
            transaction.writes[index].value = &(<pc_var*>entry.item).value
        cdef int status = transaction_commit(&transaction, NULL, &error)
        transaction_end(&transaction, NULL)
        mem_free(transaction.writes)
        if status:
            raise_error(&error)

    def _additions(self):
        """Changes when a run or an update adds variables to the tree."""
        cdef pc_error error
        if enter(pointer_of(self), &error):
            raise_error(&error)
        cdef int64_t additions = self.ptr.root.additions
        leave(self.ptr)
        return additions

    def raw_address(self):
        """The address of the `pc_scope`, for the C API."""
        return <size_t>scope_of(self)

    def __enter__(self):
        if scope_parent(scope_of(self), False) == NULL:
            raise PreconditionError("only a child scope is a context manager: write `with scope.new_scope() as kid`")
        return self

    def __exit__(self, *exception):
        cdef pc_scope* parent = scope_parent(pointer_of(self), True)
        if parent != NULL:
            scope_delete_kids(parent, self.ptr, NULL)
            scope_release(parent)

    def __contains__(self, name):
        return isinstance(name, (str, bytes)) and find(self, name, True) is not None

    def __getitem__(self, name):
        return self.get_var(name)

    def __len__(self):
        return scope_size(scope_of(self))

    def __bool__(self):
        return True  # or `scope or default` would drop an empty scope

    def __iter__(self):
        return iter(self.local_var_names())

    def __copy__(self):
        raise WrongTypeError("a Scope cannot be copied shallowly; use copy.deepcopy, or new_scope() to share variables")

    def __deepcopy__(self, memo):
        return contents().copy_tree(self, memo)

    def __reduce__(self):
        return contents().reduce_scope(self)

    def __repr__(self):
        if self.ptr == NULL or scope_check(self.ptr, NULL):
            return "<Scope deleted>"
        names = self.local_var_names()
        shown = ", ".join([repr(name) for name in names[:8]] + ["..."] * (len(names) > 8))
        place = "root" if self.ptr.parent == NULL else "child"
        return f"<Scope {place}, variables={len(names)} [{shown}], kids={len(self.kids())}>"


cdef Scope as_scope(object scope):
    if not isinstance(scope, Scope):
        raise WrongTypeError(f"expected a Scope, not {type(scope).__name__}")
    return <Scope>scope


def _append_step_scope(Variable variable not None, scope):
    cdef pc_error error
    cdef pc_scope* step = scope_of(as_scope(scope))
    cdef pc_value* value = var_edit(var_of(variable), PC_STEP_SCOPES, &error)
    if value == NULL:
        raise_error(&error)
    cdef int status = step_scopes_append(value, step, &error)
    var_unlock(variable.ptr)
    if status:
        raise_error(&error)


def _step_scopes(Variable variable not None):
    cdef pc_value value
    variable._become(PC_STEP_SCOPES)
    value_init(&value, PC_EMPTY)
    var_load(var_of(variable), &value, NULL)
    cdef Steps* steps = steps_of(&value)
    try:
        return [] if steps == NULL else adopt_all(<pc_scope**>(steps + 1), steps.count)
    finally:
        value_clear(&value, NULL)


cdef void unlink_and_dealloc(PyObject* handle) noexcept:
    cdef pc_scope* scope = (<Scope>handle).ptr
    cdef pc_scope* held = (<Scope>handle).held
    if scope != NULL:
        pc_unlink_handle(&scope.handle, handle)
    cython_dealloc(handle)
    if held != NULL:
        scope_let_go(held)
    scope_release(scope)


ctypedef void (*dealloc_fn)(PyObject* handle) noexcept

cdef dealloc_fn cython_dealloc = <dealloc_fn>(<PyTypeObject*>Scope).tp_dealloc
(<PyTypeObject*>Scope).tp_dealloc = <destructor>unlink_and_dealloc
pc_locks_guard_fork()

//! A function's syntax tree as a digest, with the outside names that it uses.
//!
//! Positions are left out, and the tree has no comments, so neither layout nor a move within the
//! file changes the digest. Stored digests depend on the words written here.

use std::collections::BTreeSet;

use rhai::{
    Dynamic, Expr, FlowControl, FnCallExpr, FnPtr, Position, ScriptFuncDef, ScriptFuncPayload, Stmt,
};

use crate::script::dialect::{CAUGHT, COPY, INDEXED};
use crate::store::identity::Digest;

/// Something that code refers to, after the aliases of any modules before its name.
pub enum Use {
    /// With its number of arguments.
    Call(Vec<String>, String, usize),
    /// A constant, or a function as a value.
    Name(Vec<String>, String),
    /// A closure that is written there.
    Closure(String),
    /// `Fn(text)`, of a text that is computed.
    AnyFunction,
}

#[derive(Default)]
pub struct Code {
    pub digest: Digest,
    pub uses: Vec<Use>,
    /// Each alias, with the expression that names its module.
    pub imports: Vec<(String, Expr)>,
    /// The variables that it might change.
    pub touched: BTreeSet<String>,
    /// Where the cases of each `switch` are written.
    pub switches: Vec<[Position; 2]>,
    locals: Vec<String>,
}

/// These leave their first argument as it is.
fn only_reads(name: &str) -> bool {
    matches!(name, "len" | "get" | "contains" | "curry" | COPY)
        || !name.contains(char::is_alphabetic)
}

/// Whether a chain of properties and indices calls a method that may change what it is called on.
fn may_change(chain: &Expr) -> bool {
    match chain {
        Expr::MethodCall(call, _) => !only_reads(&call.name),
        Expr::Dot(link, ..) | Expr::Index(link, ..) => {
            may_change(&link.lhs) || may_change(&link.rhs)
        }
        _ => false,
    }
}

impl Code {
    pub fn of_function(function: &ScriptFuncDef) -> Self {
        let mut code = Self::default();
        function.params.iter().for_each(|name| code.declare(name));
        let ScriptFuncPayload::Statements(body) = &function.body;
        code.statements(body.statements());
        code
    }

    pub fn of_statements(statements: &[Stmt]) -> Self {
        let mut code = Self::default();
        code.statements(statements);
        code
    }

    fn word(&mut self, word: &str) {
        self.digest.text(word);
    }

    fn declare(&mut self, name: &str) {
        self.word(name);
        self.locals.push(name.into());
    }

    fn touch(&mut self, target: &Expr) {
        match target {
            Expr::Variable(variable, ..) => _ = self.touched.insert(variable.1.to_string()),
            Expr::Dot(link, ..) | Expr::Index(link, ..) => self.touch(&link.lhs),
            _ => {}
        }
    }

    fn statements(&mut self, statements: &[Stmt]) {
        let outer = self.locals.len();
        statements.iter().for_each(|statement| self.statement(statement));
        self.locals.truncate(outer);
    }

    fn block(&mut self, statements: &[Stmt]) {
        self.word("{");
        self.statements(statements);
        self.word("}");
    }

    fn flow(&mut self, word: &str, flow: &FlowControl) {
        self.list(word, [&flow.expr]);
        self.block(flow.body.statements());
        self.block(flow.branch.statements());
    }

    fn list<'a>(&mut self, word: &str, items: impl IntoIterator<Item = &'a Expr>) {
        self.word(word);
        items.into_iter().for_each(|item| self.expression(item));
        self.word(")");
    }

    fn statement(&mut self, statement: &Stmt) {
        let flagged = |word: &str| format!("{word}{}", statement.options().bits());
        match statement {
            Stmt::Noop(_) | Stmt::Share(_) => {}
            Stmt::If(flow, _) => self.flow("if", flow),
            Stmt::While(flow, _) => self.flow("while", flow),
            Stmt::Do(flow, ..) => self.flow(&flagged("do"), flow),
            Stmt::TryCatch(flow, _) => self.flow("try", flow),
            Stmt::For(parts, _) => {
                let (outer, (item, counter, flow)) = (self.locals.len(), &**parts);
                self.list("for", [&flow.expr]);
                counter.iter().chain([item]).for_each(|variable| self.declare(&variable.name));
                self.block(flow.body.statements());
                self.locals.truncate(outer);
            }
            Stmt::Switch(parts, at) => {
                let (subject, all) = &**parts;
                self.list("switch", [subject]);
                let last = all.expressions.last().map_or(*at, |arm| arm.rhs.start_position());
                self.switches.push([*at, last]);
                all.expressions.iter().for_each(|arm| self.list("=>", [&arm.lhs, &arm.rhs]));
            }
            Stmt::Var(parts, ..) => {
                self.list("let", [&parts.1]);
                self.declare(&parts.0.name);
            }
            Stmt::Assignment(parts) => {
                let (operator, sides) = &**parts;
                self.touch(&sides.lhs);
                let word = operator.get_op_assignment_info().map_or("=", |about| about.3);
                self.list(word, [&sides.lhs, &sides.rhs]);
            }
            Stmt::FnCall(call, _) => self.call("(", call),
            Stmt::Block(block) => self.block(block.statements()),
            Stmt::Expr(expression) => self.expression(expression),
            Stmt::BreakLoop(value, ..) => self.list(&flagged("break"), value.as_deref()),
            Stmt::Return(value, ..) => self.list(&flagged("return"), value.as_deref()),
            Stmt::Import(parts, _) => {
                self.list("import", [&parts.0]);
                self.word(&parts.1.name);
                self.imports.push((parts.1.name.to_string(), parts.0.clone()));
            }
            Stmt::Export(names, _) => {
                self.word(&format!("export {} {}", names.0.name, names.1.name))
            }
            other => self.word(&format!("{other:?}")),
        }
    }

    fn path(&mut self, namespace: &rhai::Namespace, name: &str) -> Vec<String> {
        let path = Vec::from_iter(namespace.path.iter().map(|alias| alias.name.to_string()));
        self.word(&format!("{}::{name}", path.join("::")));
        path
    }

    fn call(&mut self, word: &str, call: &FnCallExpr) {
        let name = call.name.as_str();
        match (name, call.args.first()) {
            // The dialect wrote these.
            (CAUGHT, _) => return,
            (COPY | INDEXED, Some(inner)) => return self.expression(inner),
            ("Fn", Some(Expr::StringConstant(target, _))) => {
                self.uses.push(Use::Name(Vec::new(), target.to_string()))
            }
            ("Fn", _) => self.uses.push(Use::AnyFunction),
            // Only a bare variable is passed by reference.
            (_, Some(first @ Expr::Variable(..))) if word == "(" && !only_reads(name) => {
                self.touch(first)
            }
            _ => {}
        }
        if call.capture_parent_scope {
            self.word("!");
            self.touched.extend(self.locals.iter().cloned());
        }
        let path = self.path(&call.namespace, name);
        self.uses.push(Use::Call(path, name.into(), call.args.len()));
        self.list(word, call.args.iter());
    }

    fn constant(&mut self, value: &Dynamic) {
        match value.read_lock::<FnPtr>() {
            // Its name is a hash of its place.
            Some(closure) => {
                self.word("|");
                self.uses.push(Use::Closure(closure.fn_name().into()));
            }
            None => self.word(&format!("{value:?}")),
        }
    }

    fn expression(&mut self, expression: &Expr) {
        match expression {
            Expr::DynamicConstant(value, _) => self.constant(value),
            Expr::BoolConstant(truth, _) => self.word(&truth.to_string()),
            Expr::IntegerConstant(n, _) => self.word(&n.to_string()),
            Expr::FloatConstant(x, _) => _ = self.digest.text("float").numbers(&[**x]),
            Expr::CharConstant(letter, _) => self.word(&format!("'{letter}")),
            Expr::StringConstant(text, _) => self.word(&format!("\"{text}")),
            Expr::InterpolatedString(parts, _) => self.list("`", parts.iter()),
            Expr::Array(items, _) => self.list("[", items.iter()),
            Expr::Map(entries, _) => {
                self.word("#{");
                entries
                    .0
                    .iter()
                    .for_each(|(key, value)| self.list(&format!(":{}", key.name), [value]));
                self.word("}");
            }
            Expr::Unit(_) => self.word("()"),
            Expr::ThisPtr(_) => self.word("this"),
            Expr::Variable(variable, ..) => {
                let (path, name) = (self.path(&variable.2, &variable.1), variable.1.to_string());
                if !path.is_empty() || !self.locals.contains(&name) {
                    self.uses.push(Use::Name(path, name));
                }
            }
            Expr::Property(property, _) => self.word(&format!(".{}", property.2)),
            Expr::MethodCall(call, _) => self.call(".(", call),
            Expr::FnCall(call, _) => self.call("(", call),
            Expr::Stmt(block) => self.block(block.statements()),
            Expr::Dot(link, flags, _) | Expr::Index(link, flags, _) => {
                if may_change(&link.rhs) {
                    self.touch(&link.lhs);
                }
                let word = if matches!(expression, Expr::Dot(..)) { "dot" } else { "index" };
                self.list(&format!("{word}{}", flags.bits()), [&link.lhs, &link.rhs]);
            }
            Expr::And(items, _) => self.list("&&", items.iter()),
            Expr::Or(items, _) => self.list("||", items.iter()),
            Expr::Coalesce(items, _) => self.list("??", items.iter()),
            other => self.word(&format!("{other:?}")),
        }
    }
}

//! Which calls are worth inlining.

use ijen_abi::Intrinsic;

use super::{Caller, parse};
use crate::compilation::Rewrite;
use crate::emit::{Emitter, Label};
use crate::ir::*;
use crate::{Inlining, MethodInfo, Pass, Site};

/// In bytes. Such a method is no larger than a call to it.
const TRIVIAL_SIZE: usize = 12;
/// Of methods that were chosen, not forced.
const MAX_DEPTH: usize = 18;
const MAX_FORCED_DEPTH: usize = 64;
/// How many frames of one method may be in a chain. One more may while the graph has fewer nodes than the second.
const MAX_RECURSION: usize = 2;
const RECURSION_BUDGET: usize = 400;
/// In calls for each entry to the compiled method.
const HOT: f32 = 0.2;
const WARM: f32 = 0.02;
/// In nodes of the graph so far: past the first, only small and hot methods are inlined, and past the second, nothing.
pub(super) const BUDGET: usize = 1800;
const LIMIT: usize = 8000;
/// In bytes of the callee's own machine code. Eight times as much is allowed where it is hot, and four times that
/// with a known argument.
const SMALL_CODE: usize = 400;
/// Without a profile, all calls look alike, and most are cold.
const UNPROFILED_BUDGET: usize = 300;

pub(super) const TOO_RECURSIVE: &str = "recursive inlining is too deep";

/// Inlines a call if that pays, or says why not. Continues where the callee has returned, and gives its result and the
/// paths on which it throws to a caller that catches.
pub fn try_inline(
    e: &mut Emitter,
    callee: MethodId,
    args: &[Value],
    caller: Caller,
) -> Result<(Value, Label), &'static str> {
    let (compilation, state) = (e.compilation, caller.state.ok_or("no frame state")?);
    let site = Site { method: e.graph[state].method, bci: e.graph[state].bci };
    let info = compilation.runtime.method(callee);
    let verdict = judge(e, site, callee, &info, args, state)
        .and_then(|why| Ok((why, compilation.analysis(callee).ok_or("unstructured locking")?)));
    let (inlined, why) = verdict.as_ref().map_or_else(|&why| (false, why), |verdict| (true, verdict.0));
    compilation.runtime.note_inlining(Inlining { site, callee, depth: e.graph.chain(state).count() - 1, inlined, why });

    let (_, method) = verdict?;
    compilation.count(Rewrite::Inlined);
    if !method.code.is_static {
        e.narrow_stamp(args[0], Stamp { non_null: true, ..compilation.bound(info.holder) });
    }
    Ok(parse(e, &method, args, caller))
}

/// The reason for or against, in HotSpot's words where it has some.
fn judge(
    e: &Emitter,
    site: Site,
    callee: MethodId,
    info: &MethodInfo,
    args: &[Value],
    state: State,
) -> Result<&'static str, &'static str> {
    let (compilation, runtime) = (e.compilation, e.compilation.runtime);
    let size = info.code.ok_or("native method")?.bytecode.len();
    let chain = || e.graph.chain(state).map(|state| e.graph[state].method);
    let (nodes, frequency) = (e.graph.value_count(), e.frequency());
    let advice = runtime.should_inline(site, callee);
    let refuse = |condition: bool, why: &'static str| if condition { Err(why) } else { Ok(()) };

    refuse(info.intrinsic.is_some_and(Intrinsic::replaces_bytecode), "native method")?;
    refuse(info.dont_inline, "don't inline by annotation")?;
    refuse(advice == Some(false), "disallowed by CompileCommand")?;
    refuse(chain().count() > MAX_FORCED_DEPTH, "inlining too deep")?;
    refuse(nodes > LIMIT, "NodeCountInliningCutoff")?;
    refuse(!compilation.runs(Pass::Inline), "inlining is disabled")?;
    if info.force_inline && (compilation.speculates && frequency > 0.0 || nodes < UNPROFILED_BUDGET) {
        return Ok("force inline by annotation");
    }
    let most_frames = MAX_RECURSION + usize::from(compilation.speculates && nodes < RECURSION_BUDGET);
    refuse(chain().filter(|&method| method == callee).count() >= most_frames, TOO_RECURSIVE)?;
    refuse(chain().filter(|&method| !runtime.method(method).force_inline).count() > MAX_DEPTH, "inlining too deep")?;
    if advice == Some(true) {
        return Ok("force inline by CompileCommand");
    }
    refuse(frequency == 0.0, "never executed")?;
    let is_small = size <= compilation.options.max_inline_size as usize;
    if is_small && size <= TRIVIAL_SIZE {
        return Ok("accessor");
    }
    if !compilation.speculates {
        refuse(!is_small, "too big")?;
        refuse(nodes > UNPROFILED_BUDGET, "size > DesiredMethodLimit")?;
        return Ok("inline");
    }
    refuse(frequency < WARM, "low call site frequency")?;
    let is_hot = frequency >= HOT;
    // A callee that is compiled already would only be compiled again, unless it gets objects that are known here.
    let is_known = |&arg: &Value| matches!(e.graph[arg].op, Op::New | Op::Const(Constant::Object(_)));
    let allowed = SMALL_CODE * if is_hot { 8 } else { 1 } * if args.iter().any(is_known) { 4 } else { 1 };
    // Between new objects, as in a stream, most of the callee's own code is dispatch that folds away here.
    let new_objects = args.iter().filter(|&&arg| e.graph[arg].op == Op::New).count();
    let is_fusing = is_hot && new_objects >= 2;
    let is_big = !is_fusing && runtime.optimized_size(callee).is_some_and(|size| size > allowed);
    refuse(is_big, "already compiled into a big method")?;
    refuse(nodes > BUDGET << usize::from(is_fusing) && !(is_small && is_hot), "size > DesiredMethodLimit")?;
    if !is_small {
        refuse(!is_hot, "too big")?;
        // A new object, such as the lambda of `computeIfAbsent`, may vanish along with the call of its method.
        let most = compilation.options.freq_inline_size as usize;
        refuse(size > if new_objects > 0 { most + most / 4 } else { most }, "hot method too big")?;
        let needs_profile = !compilation.options.inlines_unprofiled;
        refuse(needs_profile && !runtime.is_profiled(callee), "executed < MinInliningThreshold times")?;
    }
    Ok(if is_hot { "inline (hot)" } else { "inline" })
}

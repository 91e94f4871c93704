//! The rest of `libjvm.so`'s interface. The JDK's libraries bind these when they load, so they must exist, but they only
//! serve natives that are bound directly to Rust here, or features that this VM lacks.

use ijen_runtime::errors::UNSATISFIED_LINK;

use super::exports::in_vm;

#[cold]
fn missing(name: &str) -> usize {
    in_vm(|thread| Err::<usize, _>(thread.throw(UNSATISFIED_LINK, format_args!("ijen does not implement {name}"))))
}

macro_rules! exports {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> usize {
            missing(stringify!($name))
        }
    )*};
}

exports! {
    JVM_AddModuleExports JVM_AddModuleExportsToAll JVM_AddModuleExportsToAllUnnamed JVM_AddReadsModule JVM_AreNestMates
    JVM_ArrayCopy JVM_AssertionStatusDirectives JVM_BeforeHalt JVM_CallStackWalk JVM_Clone JVM_ConstantPoolGetClassAt
    JVM_ConstantPoolGetClassAtIfLoaded JVM_ConstantPoolGetClassRefIndexAt JVM_ConstantPoolGetDoubleAt
    JVM_ConstantPoolGetFieldAt JVM_ConstantPoolGetFieldAtIfLoaded JVM_ConstantPoolGetFloatAt JVM_ConstantPoolGetIntAt
    JVM_ConstantPoolGetLongAt JVM_ConstantPoolGetMemberRefInfoAt JVM_ConstantPoolGetMethodAt
    JVM_ConstantPoolGetMethodAtIfLoaded JVM_ConstantPoolGetNameAndTypeRefIndexAt JVM_ConstantPoolGetNameAndTypeRefInfoAt
    JVM_ConstantPoolGetSize JVM_ConstantPoolGetStringAt JVM_ConstantPoolGetTagAt JVM_ConstantPoolGetUTF8At
    JVM_CreateThreadSnapshot JVM_CurrentCarrierThread JVM_CurrentThread JVM_DefineArchivedModules JVM_DefineClass
    JVM_DefineClassWithSource JVM_DefineModule JVM_DesiredAssertionStatus JVM_DumpClassListToFile JVM_DumpDynamicArchive
    JVM_DumpThreads JVM_EnsureMaterializedForStackWalk_func JVM_ExpandStackFrameInfo JVM_FillInStackTrace
    JVM_FindClassFromBootLoader JVM_FindClassFromCaller JVM_FindClassFromClass JVM_FindLoadedClass
    JVM_FindPrimitiveClass JVM_FindScopedValueBindings JVM_FindSignal JVM_FreeMemory JVM_GC JVM_GetAllThreads
    JVM_GetAndClearReferencePendingList JVM_GetArrayElement JVM_GetArrayLength JVM_GetCDSConfigStatus
    JVM_GetCPClassNameUTF JVM_GetCPFieldClassNameUTF JVM_GetCPFieldModifiers JVM_GetCPFieldNameUTF
    JVM_GetCPFieldSignatureUTF JVM_GetCPMethodClassNameUTF JVM_GetCPMethodModifiers JVM_GetCPMethodNameUTF
    JVM_GetCPMethodSignatureUTF JVM_GetCallerClass JVM_GetClassAccessFlags JVM_GetClassAnnotations
    JVM_GetClassCPEntriesCount JVM_GetClassCPTypes JVM_GetClassConstantPool JVM_GetClassDeclaredConstructors
    JVM_GetClassDeclaredFields JVM_GetClassDeclaredMethods JVM_GetClassFieldsCount JVM_GetClassFileVersion
    JVM_GetClassInterfaces JVM_GetClassMethodsCount JVM_GetClassNameUTF JVM_GetClassSignature
    JVM_GetClassTypeAnnotations JVM_GetDeclaredClasses JVM_GetDeclaringClass JVM_GetEnclosingMethodInfo
    JVM_GetExtendedNPEMessage JVM_GetFieldIxModifiers JVM_GetFieldTypeAnnotations JVM_GetMethodIxArgsSize
    JVM_GetMethodIxByteCode JVM_GetMethodIxByteCodeLength JVM_GetMethodIxExceptionIndexes
    JVM_GetMethodIxExceptionTableEntry JVM_GetMethodIxExceptionTableLength JVM_GetMethodIxExceptionsCount
    JVM_GetMethodIxLocalsCount JVM_GetMethodIxMaxStack JVM_GetMethodIxModifiers JVM_GetMethodIxNameUTF
    JVM_GetMethodIxSignatureUTF JVM_GetMethodParameters JVM_GetMethodTypeAnnotations JVM_GetNanoTimeAdjustment
    JVM_GetNestHost JVM_GetNestMembers JVM_GetNextThreadIdOffset JVM_GetPermittedSubclasses JVM_GetPrimitiveArrayElement
    JVM_GetProperties JVM_GetRandomSeedForDumping JVM_GetRecordComponents JVM_GetSimpleBinaryName JVM_GetStackTrace
    JVM_GetSystemPackage JVM_GetSystemPackages JVM_GetTemporaryDirectory JVM_GetVmArguments JVM_Halt
    JVM_HasReferencePendingList JVM_HoldsLock JVM_IHashCode JVM_InitAgentProperties JVM_InitClassName
    JVM_InitStackTraceElement JVM_InitStackTraceElementArray JVM_InitializeFromArchive JVM_InternString JVM_Interrupt
    JVM_InvokeMethod JVM_IsConstructorIx JVM_IsContainerized JVM_IsContinuationsSupported JVM_IsFinalizationEnabled
    JVM_IsForeignLinkerSupported JVM_IsHiddenClass JVM_IsInterface JVM_IsPreviewEnabled JVM_IsRecord
    JVM_IsSameClassPackage JVM_IsUseContainerSupport JVM_IsVMGeneratedMethodIx JVM_LatestUserDefinedLoader
    JVM_LogLambdaFormInvoker JVM_LookupDefineClass JVM_LookupLambdaProxyClassFromArchive JVM_MaxMemory
    JVM_MaxObjectInspectionAge JVM_MonitorNotify JVM_MonitorNotifyAll JVM_MonitorWait JVM_MoreStackWalk
    JVM_NeedsClassInitBarrierForCDS JVM_NewArray JVM_NewInstanceFromConstructor JVM_NewMultiArray
    JVM_PhantomReferenceRefersTo JVM_PrintWarningAtDynamicAgentLoad JVM_RaiseSignal JVM_ReferenceClear
    JVM_ReferenceRefersTo JVM_RegisterContinuationMethods JVM_RegisterLambdaProxyClassForArchiving JVM_RegisterSignal
    JVM_ReleaseUTF JVM_ReportFinalizationComplete JVM_ScopedValueCache JVM_SetArrayElement
    JVM_SetBootLoaderUnnamedModule JVM_SetCurrentThread JVM_SetNativeThreadName JVM_SetPrimitiveArrayElement
    JVM_SetScopedValueCache JVM_SetStackWalkContinuation JVM_SetThreadPriority JVM_SleepNanos JVM_StartThread
    JVM_TakeVirtualThreadListToUnblock JVM_TotalMemory JVM_VirtualThreadDisableSuspend JVM_VirtualThreadEnd
    JVM_VirtualThreadMount JVM_VirtualThreadPinnedEvent JVM_VirtualThreadStart JVM_VirtualThreadUnmount
    JVM_WaitForReferencePendingList JVM_Yield
}

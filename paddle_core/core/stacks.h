/* The room on a thread's stack. Only threads.pyx includes this. */
#ifndef PADDLE_CORE_STACKS_H
#define PADDLE_CORE_STACKS_H

#include <pthread.h>
#include <stdint.h>

/* The lowest address of this thread's stack, or UINTPTR_MAX if the system does not tell. */
static uintptr_t pc_find_stack_end(void) {
    uintptr_t end = UINTPTR_MAX;
#if defined(__APPLE__)
    end = (uintptr_t)pthread_get_stackaddr_np(pthread_self()) - pthread_get_stacksize_np(pthread_self());
#elif defined(__linux__)
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void* lowest;
        size_t size;
        if (pthread_attr_getstack(&attributes, &lowest, &size) == 0) end = (uintptr_t)lowest;
        pthread_attr_destroy(&attributes);
    }
#endif
    return end;
}

/* A stack of unknown size, such as a coroutine's, counts as huge. */
static inline uintptr_t pc_stack_room(void) {
    static _Thread_local uintptr_t end;
    if (end == 0) end = pc_find_stack_end();
    return (uintptr_t)__builtin_frame_address(0) - end;
}

/* Returns 0 once `start(argument)` has run on a thread with `size` bytes of stack. */
static int pc_run_thread(void* (*start)(void*), void* argument, size_t size) {
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes)) return -1;
    int failed = pthread_attr_setstacksize(&attributes, size) || pthread_create(&thread, &attributes, start, argument);
    pthread_attr_destroy(&attributes);
    return failed || pthread_join(thread, NULL);
}

#endif

// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_PRIVATE_MEMBER_H
#define PQC_PRIVATE_MEMBER_H

/**
 * Defines @p name as a pointer to a private member. C++ lets an explicit instantiation name one, so
 * ns-3 needs no patch, and a release without the member fails to compile.
 */
#define PQC_PRIVATE_MEMBER(name, Class, member)                                                    \
    constexpr auto PointerTo##name();                                                              \
    template <auto pointer>                                                                        \
    struct AccessTo##name                                                                          \
    {                                                                                              \
        friend constexpr auto PointerTo##name()                                                    \
        {                                                                                          \
            return pointer;                                                                        \
        }                                                                                          \
    };                                                                                             \
    template struct AccessTo##name<&Class::member>;                                                \
    constexpr auto name = PointerTo##name()

#endif
